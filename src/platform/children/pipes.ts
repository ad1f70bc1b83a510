// Node gives children sockets for their output, and Linux cannot open a socket by name, so `echo oops > /dev/stderr`
// would fail. Node cannot make a pipe either, but it can borrow a shell's through /proc and use it again and again.
import { spawn } from "node:child_process";
import { closeSync, constants, openSync } from "node:fs";
import { Socket } from "node:net";
import { platform } from "node:process";

/** A descriptor that keeps a pipe in existence. */
export type Pipe = number;
export type OutputPipes = readonly [stdout: Pipe, stderr: Pipe];

const lendTwoPipes = ": | { exec 4<&0; : | { exec 5<&0; read -r pid _ </proc/self/stat; echo $pid; read -r _ <&3; }; }";
const forReading = constants.O_RDONLY | constants.O_NONBLOCK;
const idle: Array<OutputPipes> = [];

const borrowPipes = (): Promise<OutputPipes | undefined> =>
  new Promise((resolve) => {
    const lender = spawn("/bin/sh", ["-c", lendTwoPipes], { stdio: ["ignore", "pipe", "ignore", "pipe"] });
    lender.on("error", () => resolve(undefined)).on("close", () => resolve(undefined));
    lender.stdout?.once("data", (line: Buffer) => {
      const descriptors = `/proc/${Number.parseInt(line.toString(), 10)}/fd`;
      try {
        resolve([openSync(`${descriptors}/5`, forReading), openSync(`${descriptors}/4`, forReading)]);
      } catch {
        resolve(undefined);
      }
      lender.stdio[3]?.destroy();
    });
  });

/** Nothing where sockets will do, or must. */
export const takePipes = async (): Promise<OutputPipes | undefined> =>
  platform === "linux" ? (idle.pop() ?? borrowPipes()) : undefined;

/** Only pipes that were read to their end may serve again: others still have a writer. */
export const releasePipes = (pipes: OutputPipes, readToEnd: boolean): void => {
  if (readToEnd) idle.push(pipes);
  else for (const pipe of pipes) closeSync(pipe);
};

export const openWriter = (pipe: Pipe): number => openSync(`/proc/self/fd/${pipe}`, constants.O_WRONLY);

export const openReader = (pipe: Pipe): Socket =>
  new Socket({ fd: openSync(`/proc/self/fd/${pipe}`, forReading), readable: true, writable: false });
