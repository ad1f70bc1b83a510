import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { workbench } from "./workbench.ts";

test("a mention's @ is dropped, unless it is part of a name", async () => {
  const bench = await workbench({ "src/a": "a", "@types/b": "scoped", "types/b": "plain" });
  expect((await bench.call("read", { path: "@src/a" })).text).toBe("a");
  expect((await bench.call("read", { path: "@types/b" })).text).toBe("scoped");
  expect((await bench.call("write", { path: "@src/new", content: "" })).text).toContain("Created src/new");
  await bench.call("write", { path: "@scope/new", content: "" });
  expect(readdirSync(bench.cwd).sort()).toEqual(["@scope", "@types", "src", "types"]);
});

test("a name that only looks the same reaches the existing file, and makes no twin", async () => {
  const stored = "cafe\u0301 1.02\u202fPM.txt";
  const path = "caf\u00e9 1.02 PM.txt";
  const bench = await workbench({ [stored]: "old" });
  expect((await bench.call("read", { path })).text).toBe("old");
  await bench.call("write", { path, content: "new" });
  expect([readdirSync(bench.cwd), bench.text(stored)]).toEqual([[stored], "new"]);
});

test("quoted numbers and an offset of 0 are understood, and other values are not", async () => {
  const bench = await workbench({ a: "1\n2\n" });
  expect((await bench.call("read", { path: "a", offset: "2", limit: "1" })).text).toBe("2\n");
  expect((await bench.call("read", { path: "a", offset: 0, limit: null })).text).toBe("1\n2\n");
  expect((await bench.call("read", { path: "a", offset: "two" })).text).toContain("Invalid arguments: offset");
});

const edit = { oldText: "old", newText: "new" };

test.each([edit, { edits: edit }, { edits: JSON.stringify([edit]) }])("the edit %j is made", async (args) => {
  const bench = await workbench({ a: "old" });
  await bench.call("edit", { path: "a", ...args });
  expect(bench.text("a")).toBe("new");
});

test.each(["     1\tone\n     2\t\n     3\tthree", "src/a:3:three", "1: one\n2:\n3: three"])(
  "line numbers in %j are named as the cause of a miss",
  async (oldText) => {
    const bench = await workbench({ a: "one\n\nthree\n" });
    expect((await bench.edit("a", oldText, "x")).text).toContain("line numbers are not in the file");
  },
);

test("a path that ends in a slash does not become a file", async () => {
  const bench = await workbench();
  expect((await bench.call("write", { path: "docs/", content: "" })).text).toContain("names a folder");
  expect(readdirSync(bench.cwd)).toEqual([]);
});
