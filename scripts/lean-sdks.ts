import { resolve } from "node:path";
import type { Plugin } from "rolldown";

const sdkModule = /\/node_modules\/(openai|@anthropic-ai\/sdk)\/.*\.mjs$/;
const lean = JSON.stringify(resolve("src/platform/http/lean.ts"));

/**
 * Keeps the provider SDKs from loading undici and Node's web streams, which they do merely by mentioning the globals.
 * zi gives them its own `fetch` and bodies that are already bytes, so they need neither.
 */
export const leanSdks: Plugin = {
  name: "lean-sdks",
  transform: {
    filter: { id: sdkModule },
    handler: (code) => {
      const rewritten = code.replaceAll("globalThis.ReadableStream", "undefined");
      return /\b(new|instanceof) Headers\b/.test(code)
        ? `import { LeanHeaders as Headers } from ${lean};${rewritten}`
        : rewritten;
    },
  },
};
