import { resolve } from "node:path";
import type { Plugin } from "rolldown";

const sdkModule = /\/node_modules\/(openai|@anthropic-ai\/sdk)\/.*\.mjs$/;
const lean = JSON.stringify(resolve("src/platform/http/lean.ts"));

/** Merely mentioning these globals loads undici and Node's web streams. zi brings its own `fetch`, and bytes as bodies. */
const withoutWebGlobals = (code: string): string => {
  const rewritten = code.replaceAll("globalThis.ReadableStream", "undefined");
  return /\b(new|instanceof) Headers\b/.test(code)
    ? `import { LeanHeaders as Headers } from ${lean};${rewritten}`
    : rewritten;
};

/** zi calls only `client.post` and reads errors itself, so the class for each endpoint and error code can be shaken out. */
const withoutResources = (client: string): string =>
  client
    .replace(/^ *this\.\w+ = new API\.\w+\(this\);$/gm, "")
    .replace(/^ *(OpenAI|Anthropic)\.\w+ = [A-Z]\w+;$/gm, "")
    .replace("ERROR_CODE_CLASSES.get(", "void (");

/** Cuts the provider SDKs' start-up cost. If an SDK changes so that a pattern no longer matches, it is only slower. */
export const leanSdks: Plugin = {
  name: "lean-sdks",
  transform: {
    filter: { id: sdkModule },
    handler: (code, id) => ({
      code: withoutWebGlobals(id.endsWith("/client.mjs") ? withoutResources(code) : code),
      moduleSideEffects: false,
    }),
  },
};
