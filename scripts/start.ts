// What `npm start` runs once zi is built: a prompt when a provider is set up, else the scripted demo.
import { spawnSync } from "node:child_process";

const zi = "dist/zi.cjs";
const listing = spawnSync(process.execPath, [zi, "models", "-o", "json"], { encoding: "utf8", maxBuffer: 2 ** 26 });
const { success, data } = JSON.parse(listing.stdout);

const given = process.argv.slice(2);
const prompt = given.length > 0 ? given : ["--access", "read-only", "Explain this project in five lines."];
// When the listing itself fails, a run names the reason.
const args = success && data.models.length === 0 ? ["--demo"] : ["-p", ...prompt];

process.exitCode = spawnSync(process.execPath, [zi, ...args], { stdio: "inherit" }).status ?? 1;
