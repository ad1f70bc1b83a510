import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { version } from "../../package.json";
import type { Host } from "../protocol/services/process.ts";

export const captureHost = (distDir: string): Host => ({
  cwd: process.cwd(),
  home: homedir(),
  env: { ...process.env },
  platform: process.platform,
  tempDir: tmpdir(),
  version,
  selfCommand: [process.execPath, join(distDir, "zi.cjs")],
  programCommand: (name) => [process.execPath, join(distDir, "programs", `${name}.cjs`)],
});
