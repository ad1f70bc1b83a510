import { spawn } from "node:child_process";
import * as Effect from "effect/Effect";
import { Lexer, type Token, walkTokens } from "marked";
import { findProgram } from "../../../platform/children/find-program.ts";
import { oneLine, plural } from "../../../platform/text.ts";
import { textOf } from "../../../protocol/messages.ts";
import { Host } from "../../../protocol/services/process.ts";
import { Secrets } from "../../../protocol/services/providers.ts";
import { clean } from "../terminal/text.ts";
import type { Command } from "./command.ts";

/** Not every terminal takes text for the clipboard, so the desktop's own program gets it too. */
const clipboardPrograms = ({ env, platform }: Host): ReadonlyArray<ReadonlyArray<string>> => [
  ...(platform === "darwin" && !env.SSH_CONNECTION ? [["pbcopy"]] : []),
  ...(env.WAYLAND_DISPLAY ? [["wl-copy"]] : []),
  ...(env.DISPLAY ? [["xclip", "-selection", "clipboard"]] : []),
  ...(env.TMUX ? [["tmux", "load-buffer", "-w", "-"]] : []),
];

const codeBlocksOf = (markdown: string): Array<string> => {
  const blocks: Array<string> = [];
  walkTokens(Lexer.lex(markdown), (token: Token) => void (token.type === "code" && blocks.push(token.text)));
  return blocks;
};

export const copy: Command = ({ front, sessions }) =>
  Effect.gen(function* () {
    const host = yield* Host;
    const messages = yield* (yield* sessions.session).messages;
    const last = messages.findLast(({ role, content }) => role === "assistant" && textOf(content).trim());
    if (!last) return front.transcript.note("There is no answer to copy yet");
    const answer = clean(textOf(last.content));
    const choices = [
      { label: "The whole answer", value: answer },
      ...codeBlocksOf(answer).map((value) => ({ label: oneLine(value, 200), detail: "code", value })),
    ];
    const text = choices.length > 1 ? yield* front.pick({ title: "Copy", choices, numbered: true }) : answer;
    if (text === undefined) return;
    front.ui.copy(text);
    const [program, ...args] =
      clipboardPrograms(host).find(([name = ""]) => findProgram(name, host.env.PATH, "/")) ?? [];
    if (program) {
      // Detached, because on X11 and Wayland the program itself holds the clipboard, also after zi has ended.
      const env = (yield* Secrets).childEnvironment;
      const child = spawn(program, args, { cwd: "/", env, detached: true, stdio: ["pipe", "ignore", "ignore"] });
      for (const emitter of [child, child.stdin]) emitter.on("error", () => {});
      child.stdin.end(text);
    }
    front.transcript.success(`Sent ${plural(text.split("\n").length, "line")} to the clipboard`);
  });
