import { mkdtempSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { removeTree } from "./files.ts";
import type { Script } from "./provider/script.ts";
import { type Provider, type ProviderOptions, startProvider } from "./provider/server.ts";

/** The test's context. Tests under `it.concurrent` must pass it, as vitest cannot tell which of them is calling. */
export interface TestScope {
  readonly onTestFinished: (cleanUp: () => void | Promise<void>) => void;
}

export const currentTest: TestScope = { onTestFinished };

/** An empty folder, by its real path, that goes when the test ends. */
export function scratchDir(scope: TestScope = currentTest): string {
  const directory = realpathSync(mkdtempSync(join(tmpdir(), "zi-test-")));
  scope.onTestFinished(() => removeTree(directory));
  return directory;
}

/** A provider that closes when the test ends, and fails the test if it holds violations then. */
export async function createProvider(
  script: Script,
  options?: ProviderOptions,
  scope: TestScope = currentTest,
): Promise<Provider> {
  const started = startProvider(script, options);
  scope.onTestFinished(async () => {
    const provider = await started;
    await provider.close();
    if (provider.violations.length > 0) {
      throw new Error(`The scripted provider rejected requests:\n${provider.violations.join("\n")}`);
    }
  });
  return started;
}
