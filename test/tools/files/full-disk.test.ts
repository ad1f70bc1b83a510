import { linkSync } from "node:fs";
import { expect, test } from "vitest";
import { call, createWorld, snapshot } from "../../support/index.ts";

test("a write that runs out of room leaves the file whole, with one link or several", async () => {
  // Just under the size limit that is set below, so that the edit takes the file past it.
  const content = `start\n${"line\n".repeat(204_000)}`;
  const edits = [{ oldText: "start", newText: "x".repeat(50_000) }];
  const script = [["single", "linked"].map((path) => call("edit", { path, edits })), "Done."];
  const world = await createWorld({ script, files: { single: content, linked: content } });
  linkSync(world.path("linked"), world.path("other"));
  const before = snapshot(world.cwd);
  await world.shell("ulimit -f 1024; zi --no-session -p Edit");
  expect(world.provider.request(1).lastToolResults).toEqual([
    "Cannot edit single: file too large.",
    "Cannot edit linked: file too large.",
  ]);
  expect(snapshot(world.cwd)).toEqual(before);
});
