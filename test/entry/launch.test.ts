import { afterEach, expect, it, vi } from "vitest";
import { homeDirectory } from "../../src/entry/home.ts";
import { createWorld } from "../support/index.ts";

afterEach(() => vi.unstubAllEnvs());

it.each(["", ".", "home", undefined])(
  "never takes a folder of the project for the home directory when HOME is %j",
  (home) => {
    vi.stubEnv("HOME", home);
    expect(homeDirectory()).toMatch(/^\//);
  },
);

it("works in a deleted directory as far as it can, and says why not", async () => {
  const world = await createWorld({ script: ["ok"] });
  const inDeleted = (command: string) => world.shell(`mkdir gone; cd gone; rmdir ../gone; ${command}`);
  const { code, json } = await inDeleted("zi sessions list -o json");
  expect([code, json.code, json.message]).toEqual([3, "file_error", expect.stringContaining("deleted directory")]);
  expect((await inDeleted(`zi --cwd ${world.cwd} -p hi`)).stdout).toBe("ok\n");
});

it.runIf(process.platform === "linux")("gives a command's own exit code when stdout cannot be written", async () => {
  const world = await createWorld();
  expect((await world.shell("zi help > /dev/full")).code).toBe(3);
});
