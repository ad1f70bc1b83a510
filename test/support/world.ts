import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { Child, type Outcome, type SpawnOptions } from "./child.ts";
import { type Content, type Files, gitIdentity, initRepository, runGit, writeFile, writeFiles } from "./files.ts";
import type { Api, Script } from "./provider/script.ts";
import { fakeKey, type Provider, type ProviderOptions } from "./provider/server.ts";
import { assertPublished } from "./published.ts";
import { createProvider, currentTest, scratchDir, type TestScope } from "./scoped.ts";

export const ziPath = fileURLToPath(new URL("../../dist/zi.cjs", import.meta.url));

export interface ProviderSetup {
  readonly script?: Script;
  /** `openai-chat` by default. */
  readonly api?: Api;
  /** Fields that override those of the model `m` in models.json; `undefined` removes one. */
  readonly model?: Readonly<Record<string, unknown>>;
  readonly provider?: ProviderOptions;
}

export interface WorldOptions extends ProviderSetup {
  /** Files in the project. */
  readonly files?: Files;
  /** Files in the agent directory, such as `settings.json`. */
  readonly agentFiles?: Files;
  /** Makes the project a repository with `files` committed. */
  readonly git?: boolean;
  readonly env?: NodeJS.ProcessEnv;
}

/** A home, a project and a provider that belong to one test. Relative paths start from the project. */
export interface World {
  /** Holds `home`, `cwd` and `tmp` side by side. */
  readonly root: string;
  readonly home: string;
  readonly agentDir: string;
  readonly cwd: string;
  readonly tmp: string;
  readonly env: NodeJS.ProcessEnv;
  readonly provider: Provider;
  /** Starts another provider and lists it in models.json, so that `ID/m` selects it. */
  addProvider(id: string, setup: ProviderSetup): Promise<Provider>;
  run(args: readonly string[], options?: SpawnOptions): Promise<Outcome>;
  spawn(args: readonly string[], options?: SpawnOptions): Child;
  /** Runs a bash script in which `zi` is the built binary, for real pipes and redirections. */
  shell(script: string, options?: SpawnOptions): Promise<Outcome>;
  git(...args: string[]): string;
  path(path: string): string;
  /** Creates missing folders, and returns the absolute path. */
  write(path: string, content: Content, mode?: number): string;
  read(path: string): string;
  exists(path: string): boolean;
}

const defaultModel = {
  id: "m",
  contextWindow: 200_000,
  maxTokens: 8192,
  input: ["text", "image"],
  cost: { input: 1, output: 2 },
};

export async function createWorld(options: WorldOptions = {}, test: TestScope = currentTest): Promise<World> {
  const cleanUps: (() => void | Promise<void>)[] = [];
  const scope: TestScope = { onTestFinished: (cleanUp) => cleanUps.unshift(cleanUp) };
  const children: Child[] = [];
  test.onTestFinished(async () => {
    await Promise.all(children.map((child) => child.kill()));
    cleanUps.push(...children.map((child) => () => assertPublished(ziPath, child.stdout)));
    const failures: unknown[] = [];
    for (const cleanUp of cleanUps) await (async () => cleanUp())().catch((error) => failures.push(error));
    if (failures.length > 0) throw failures[0];
  });

  const root = scratchDir(scope);
  const home = join(root, "home");
  const agentDir = join(home, ".zi", "agent");
  const cwd = join(root, "project");
  const tmp = join(root, "tmp");
  for (const directory of [agentDir, cwd, tmp]) mkdirSync(directory, { recursive: true, mode: 0o700 });
  const env: NodeJS.ProcessEnv = {
    PATH: process.env.PATH,
    HOME: home,
    TMPDIR: tmp,
    ZI_DEFAULT_MODEL: "scripted/m",
    SCRIPTED_API_KEY: fakeKey,
    ...gitIdentity,
    ...options.env,
  };

  const providers: Record<string, object> = {};
  async function addProvider(id: string, { script = [], api = "openai-chat", model, provider }: ProviderSetup) {
    const started = await createProvider(script, provider, scope);
    const models = [{ ...defaultModel, ...model }];
    providers[id] = { api, baseUrl: started.baseUrl(api), apiKeyEnv: "SCRIPTED_API_KEY", models };
    writeFile(join(agentDir, "models.json"), { providers }, 0o600);
    return started;
  }
  const provider = await addProvider("scripted", options);
  writeFiles(agentDir, options.agentFiles ?? {});
  writeFiles(cwd, options.files ?? {});
  if (options.git) initRepository(cwd, env);

  const path = (relative: string) => resolve(cwd, relative);
  function start(command: string, args: readonly string[], given: SpawnOptions = {}): Child {
    const child = new Child(command, args, { ...given, cwd: path(given.cwd ?? "."), env: { ...env, ...given.env } });
    children.push(child);
    return child;
  }
  const spawn: World["spawn"] = (args, given) => start(process.execPath, [ziPath, ...args], given);

  return {
    root,
    home,
    agentDir,
    cwd,
    tmp,
    env,
    provider,
    addProvider,
    spawn,
    run: (args, given) => spawn(args, given).exited,
    shell: (script, given) =>
      start(
        "bash",
        ["-c", `_zi=("$@"); zi() { "\${_zi[@]}" "$@"; }\n${script}`, "bash", process.execPath, ziPath],
        given,
      ).exited,
    git: (...args) => runGit(cwd, env, args),
    path,
    write: (relative, content, mode) => writeFile(path(relative), content, mode),
    read: (relative) => readFileSync(path(relative), "utf8"),
    exists: (relative) => existsSync(path(relative)),
  };
}
