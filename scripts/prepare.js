// Installs what the build needs, if it is missing, and builds. Plain JavaScript, because it may run before tsx is there.
//
// For `npm install -g GIT_URL`, npm prepares a temporary clone with a nested install that inherits -g. That install
// skips the clone's dependencies, and replaces the half-filled destination with a link to the clone. npm then runs this
// script again to pack the clone, which is when it undoes both.
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, realpathSync, unlinkSync } from "node:fs";
import { join, relative } from "node:path";

const here = process.cwd();
const npm = (...args) =>
  execFileSync(
    process.execPath,
    [process.env.npm_execpath, ...args, "--global=false", "--location=project", `--prefix=${here}`],
    {
      stdio: ["ignore", "pipe", "inherit"],
      encoding: "utf8",
    },
  );

const restoreDestination = () => {
  const destination = join(process.env.npm_config_global_prefix ?? "", "lib", "node_modules", "zi");
  if (!/[\\/]tmp[\\/]git-clone/.test(here) || !existsSync(destination) || realpathSync(destination) !== here) return;
  unlinkSync(destination);
  const [, ...dependencies] = npm("ls", "--omit=dev", "--all", "--parseable").trim().split("\n");
  for (const folder of dependencies) cpSync(folder, join(destination, relative(here, folder)), { recursive: true });
};

const isNestedInstall = process.env._PACOTE_NO_PREPARE_ !== undefined;
if (!isNestedInstall) {
  if (!existsSync("node_modules/rolldown")) npm("ci", "--include=dev", "--ignore-scripts", "--dry-run=false");
  npm("run", "build");
  restoreDestination();
}
