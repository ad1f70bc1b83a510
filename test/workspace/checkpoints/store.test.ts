import { cpSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { diff } from "../../../src/operations/diff.ts";
import { pruneCheckpoints } from "../../../src/workspace/checkpoints/prune.ts";
import { storeFor } from "../../../src/workspace/checkpoints/store.ts";
import { bytesIn, makeProject } from "./project.ts";

const filesIn = (folder: string) =>
  readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) => join(folder, name));
const storeHolds = (folder: string, text: string) =>
  filesIn(folder).some((file) => statSync(file).isFile() && readFileSync(file).includes(text));

describe("the checkpoint store", () => {
  it("is private, and grows with what changed", async () => {
    const project = makeProject("head -c 1000000 /dev/urandom > big");
    await project.prompt("echo 1 > a");
    const size = bytesIn(project.agentDir);
    await project.prompt("touch big; echo 2 > a");
    await project.prompt("echo 3 > a", { session: "session-b" });
    expect(bytesIn(project.agentDir) - size).toBeLessThan(5000);
    const modes = filesIn(project.agentDir).map((file) => statSync(file).mode & 0o777);
    expect(new Set(modes)).toEqual(new Set([0o600, 0o700]));
  });

  it("frees a session's contents and keeps the others' undo, then frees all with the last session", async () => {
    const project = makeProject("echo secret > a; echo 0 > b");
    await project.prompt("rm a", { session: "first" });
    await project.prompt("echo 1 > b", { session: "second" });
    await project.run(pruneCheckpoints(project.agentDir, ["first"]));
    expect(storeHolds(project.agentDir, "secret")).toBe(false);
    await project.prompt("echo 2 > b", { session: "second" });
    await project.undo();
    await project.undo();
    expect(project.read("b")).toBe("0\n");
    await project.abandon("true", { session: "second" });
    await project.run(pruneCheckpoints(project.agentDir, ["second"]));
    expect(bytesIn(project.agentDir)).toBe(0);
  });

  it("frees a plan that was applied without a stored session once it is a week old", async () => {
    const project = makeProject("echo 0 > a");
    const stores = join(project.agentDir, "checkpoints");
    await project.apply(await project.plan({ a: "planned" }, [], { stored: false }));
    await project.run(pruneCheckpoints(project.agentDir, []));
    expect(storeHolds(stores, "planned")).toBe(true);
    const later = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 8 * 24 * 60 * 60 * 1000);
    await project.run(pruneCheckpoints(project.agentDir, [])).finally(() => later.mockRestore());
    expect(bytesIn(stores)).toBe(0);
  });

  it("keeps a running prompt's checkpoint through a prune", async () => {
    const project = makeProject("echo 0 > a");
    await project.prompt(async ({ bash }) => {
      await bash("rm a");
      await project.run(pruneCheckpoints(project.agentDir, []));
    });
    await project.undo();
    expect(project.read("a")).toBe("0\n");
  });

  it("drops old copies from the baseline once they outweigh it", async () => {
    const project = makeProject("head -c 9000000 /dev/zero > big; echo 0 > a");
    await project.prompt("true");
    project.sh("rm big");
    await project.prompt("echo 1 > a");
    expect(bytesIn(project.agentDir)).toBeLessThan(5000);
    await project.undo();
    expect(project.read("a")).toBe("0\n");
  });

  it("rebuilds a damaged baseline, and refuses to restore damaged contents", async () => {
    const project = makeProject("echo 0 > a");
    await project.prompt("true");
    const damage = (name: string) => {
      for (const file of filesIn(project.agentDir)) if (file.endsWith(name)) writeFileSync(file, "garbage");
    };
    damage("index");
    expect((await project.prompt("echo 1 > a")).undoable).toBe(true);
    damage("contents.pack");
    expect((await project.failToUndo()).code).toBe("checkpoint_failed");
    expect(project.tree()).toEqual({ a: "100644 1\n" });
  });

  it("opens format 1, with its interrupted undo, and refuses a newer one", async () => {
    const project = makeProject("echo old > a.txt; echo added > b.txt; chmod 644 *");
    const { folder } = storeFor(project.agentDir, project.root);
    cpSync("test/fixtures/checkpoints/v1", folder, { recursive: true });
    expect((await project.run(diff())).patch).toContain("-old\n+new\n");
    await project.undo();
    expect(project.tree()).toEqual({ "a.txt": "100644 old\n" });
    writeFileSync(join(folder, "sessions/session-a/history.json"), '{"version":2}');
    expect((await project.failToUndo()).code).toBe("unsupported_version");
  });

  it("opens format 1 of a killed prompt's record", async () => {
    const project = makeProject("echo changed > a.txt; chmod 755 .");
    const record = join(storeFor(project.agentDir, project.root).folder, "open/0123456789ab");
    cpSync("test/fixtures/checkpoints/v1-open", record, { recursive: true });
    const log = join(record, "record.jsonl");
    writeFileSync(log, readFileSync(log, "utf8").replaceAll("/project", project.root));
    await project.undo();
    expect(project.tree()).toEqual({ "a.txt": "100644 old\n" });
  });
});
