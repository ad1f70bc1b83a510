import { execFileSync } from "node:child_process";
import { chmodSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { parse } from "node:path";
import { type BuildOptions, build, type OutputOptions, type RolldownOutput } from "rolldown";
import { leanSdks } from "./lean-sdks.ts";
import { thirdPartyNotices } from "./notices.ts";

const bundledFiles = new Set<string>();

const bundle = async (input: BuildOptions["input"], output: OutputOptions, define = {}): Promise<RolldownOutput> => {
  const result = await build({
    input,
    platform: "node",
    external: ["jiti"],
    plugins: [leanSdks],
    // ES module builds shake better, and some UMD builds cannot be bundled at all.
    resolve: { mainFields: ["module", "main"] },
    transform: { target: "node20.19", define },
    output: {
      dir: "dist",
      format: "cjs",
      minify: process.env.ZI_BUILD_READABLE === undefined,
      comments: false,
      // The launcher compiles chunks itself, and code compiled that way cannot call import().
      dynamicImportInCjs: false,
      ...output,
    },
  });
  for (const chunk of result.output) if (chunk.type === "chunk") for (const id of chunk.moduleIds) bundledFiles.add(id);
  return result;
};

rmSync("dist", { recursive: true, force: true });

const main = await bundle("src/entry/main.ts", {
  entryFileNames: "chunks/[name]-[hash].cjs",
  chunkFileNames: "chunks/[name]-[hash].cjs",
  // What every run needs is one file: left to itself, the bundler cuts it into sixty.
  codeSplitting: { groups: [{ name: "core", test: /src\/(entry\/main|modes\/(text|json))\.ts$/ }] },
});
await bundle(
  "src/entry/launcher.ts",
  { entryFileNames: "zi.cjs", postBanner: "#!/usr/bin/env node" },
  { MAIN_CHUNK: JSON.stringify(main.output[0].fileName) },
);
chmodSync("dist/zi.cjs", 0o755);

for (const file of readdirSync("src/entry/programs").filter((name) => name.endsWith(".ts"))) {
  await bundle(`src/entry/programs/${file}`, {
    entryFileNames: `programs/${parse(file).name}.cjs`,
    codeSplitting: false,
    dynamicImportInCjs: true,
  });
}

await bundle("src/client/index.ts", { entryFileNames: "client.js", format: "esm", minify: false });
execFileSync("node_modules/.bin/tsc", ["-p", "tsconfig.types.json"], { stdio: "inherit" });

writeFileSync("dist/THIRD-PARTY-NOTICES.txt", thirdPartyNotices(bundledFiles));
