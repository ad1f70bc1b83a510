import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

const packageRoot = /^.*\/node_modules\/(?:@[^/]+\/)?[^/]+/;

/** The licence of every package that has code in the bundle. */
export const thirdPartyNotices = (bundledFiles: Iterable<string>): string => {
  const roots = new Set([...bundledFiles].flatMap((file) => packageRoot.exec(file) ?? []));
  const notices = [...roots].sort().map((root) => {
    const { name, version, license } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
    const file = readdirSync(root).find((entry) => /^licen[cs]e/i.test(entry));
    return `${name} ${version} (${license})\n\n${file ? readFileSync(join(root, file), "utf8").trim() : ""}\n`;
  });
  return notices.join(`\n${"-".repeat(80)}\n\n`);
};
