import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import {
  CallToolResultSchema,
  ListToolsResultSchema,
  McpError,
  type Tool as ServerTool,
} from "@modelcontextprotocol/sdk/types.js";
import * as Effect from "effect/Effect";
import * as Queue from "effect/Queue";
import type * as Scope from "effect/Scope";
import { load } from "../../platform/lazy.ts";
import { oneLine } from "../../platform/text.ts";
import { messageOf, ToolError } from "../../protocol/errors.ts";
import type { Children } from "../../protocol/services/children.ts";
import { Host } from "../../protocol/services/process.ts";
import { Settings } from "../../protocol/services/settings.ts";
import type { ToolArguments, ToolContext, ToolOutput } from "../../protocol/services/tools.ts";
import { askHelper, onDemand } from "../helper-process.ts";
import type { Endpoint } from "./endpoint.ts";
import { toToolOutput } from "./results.ts";
import { openStdio } from "./stdio-transport.ts";

export interface Server {
  readonly name: string;
  /** Sorted by name. */
  readonly tools: ReadonlyArray<ServerTool>;
  readonly call: (
    tool: string,
    args: ToolArguments,
    update: ToolContext["update"],
  ) => Effect.Effect<ToolOutput, ToolError>;
}

const startLimitMs = 30_000;

/**
 * Over HTTP a dead server or a forgotten session shows only as errors, so a ping after one tells whether the connection
 * is lost. Gives what waits for that answer.
 */
const probeAfterErrors = (client: Client): Effect.Effect<void> => {
  let probe: Promise<unknown> | undefined;
  client.onerror = () => {
    probe ??= client
      .ping({ timeout: 2000 })
      .catch((error) => (error instanceof McpError ? undefined : client.close()))
      .finally(() => {
        probe = undefined;
      });
  };
  return Effect.promise(async () => void (await probe));
};

const openConnection = (endpoint: Endpoint, timeout: number) =>
  Effect.gen(function* () {
    const link = yield* endpoint.kind === "stdio"
      ? openStdio(endpoint)
      : Effect.flatMap(
          load(() => import("./http-transport.ts")),
          ({ openHttp }) => openHttp(endpoint),
        );
    const client = new Client({ name: "zi", version: (yield* Host).version });
    const attempt = <A>(request: (signal: AbortSignal) => Promise<A>) => askHelper(request, link.explain);
    yield* attempt(() => client.connect(link.transport, { timeout }));
    return { client, attempt, probed: probeAfterErrors(client) };
  }).pipe(Effect.catchTag("ZiError", ({ message }) => new ToolError({ message })));

// Not `client.listTools`: it compiles every output schema, and fails the whole list over one that it cannot.
const listTools = async (client: Client): Promise<ReadonlyArray<ServerTool>> => {
  if (!client.getServerCapabilities()?.tools) return [];
  const tools = new Map<string, ServerTool>();
  const cursors = new Set<string | undefined>();
  for (let cursor: string | undefined; !cursors.has(cursor); ) {
    cursors.add(cursor);
    const page = await client.request({ method: "tools/list", params: { cursor } }, ListToolsResultSchema);
    // A tool that runs only as a task cannot be called.
    for (const tool of page.tools) if (tool.execution?.taskSupport !== "required") tools.set(tool.name, tool);
    cursor = page.nextCursor || undefined;
  }
  return [...tools.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
};

/** Connects and lists the tools. A connection that is lost later is made again for the next call. */
export const connectServer = (
  name: string,
  endpoint: Endpoint,
): Effect.Effect<Server, ToolError, Children | Host | Settings | Scope.Scope> =>
  Effect.gen(function* () {
    const timeout = (yield* Settings).mcpTimeoutMs;
    const startMs = Math.min(timeout, startLimitMs);
    const connection = yield* onDemand(
      openConnection(endpoint, timeout),
      ({ client }) => client.transport !== undefined,
    );
    const tools = yield* connection.get.pipe(
      Effect.flatMap(({ client, attempt }) => attempt(() => listTools(client))),
      Effect.timeoutFail({
        duration: startMs,
        onTimeout: () => new ToolError({ message: `it did not list its tools within ${startMs} ms` }),
      }),
      Effect.onError(() => connection.stop),
    );

    const call: Server["call"] = (tool, args, update) =>
      Effect.gen(function* () {
        const { client, attempt, probed } = yield* connection.get;
        const progress = yield* Queue.sliding<string>(1);
        yield* Effect.forkScoped(Effect.forever(Effect.flatMap(progress, update)));
        const result = yield* attempt((signal) =>
          client.request({ method: "tools/call", params: { name: tool, arguments: args } }, CallToolResultSchema, {
            signal,
            timeout,
            resetTimeoutOnProgress: true,
            onprogress: ({ progress: done, total, message }) =>
              progress.unsafeOffer(`${oneLine(message ?? `${done}/${total ?? "?"}`, 200)}\n`),
          }),
        ).pipe(Effect.tapError(() => probed));
        return yield* toToolOutput(result);
      }).pipe(
        Effect.scoped,
        Effect.mapError((error) => new ToolError({ message: `The MCP server "${name}" failed: ${messageOf(error)}` })),
      );
    return { name, tools, call };
  });
