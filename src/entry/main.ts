import * as Cause from "effect/Cause";
import * as Effect from "effect/Effect";
import * as Exit from "effect/Exit";
import * as FiberId from "effect/FiberId";
import * as Layer from "effect/Layer";
import * as Logger from "effect/Logger";
import { runCli } from "../cli/run.ts";
import { errorLine, logLine } from "../platform/diagnostics.ts";
import { toZiError } from "../protocol/errors.ts";
import { Cancellation, Host, Stdio } from "../protocol/services/process.ts";
import { listenForCancellation } from "./cancellation.ts";
import { captureHost } from "./host.ts";
import { openStdio } from "./stdio.ts";

/** Leaves a margin under the five seconds that the docs promise. */
const cancellationDeadlineMs = 4000;

export const main = (distDir: string): void => {
  const argv = process.argv.slice(2);
  if (argv.some((argument) => argument.startsWith("--api-key"))) process.title = "zi";
  // Stdout carries the mode's product alone, whatever a library wants to say.
  console.log = console.info = console.debug = (...values) => console.error(...values);

  const crash = (cause: Cause.Cause<unknown>): never => {
    stdio.writeError(errorLine(toZiError(cause)));
    return process.exit(1);
  };
  const cancellation = listenForCancellation(({ exitCode }) => {
    setTimeout(() => process.exit(exitCode), cancellationDeadlineMs);
    fiber.unsafeInterruptAsFork(FiberId.none);
  });
  const stdio = openStdio({
    onReaderGone: () => cancellation.cancel({ cause: "stdout closed", exitCode: 141 }),
    onFailure: (error) => crash(Cause.fail(error)),
  });
  process.on("uncaughtException", (error) => crash(Cause.die(error)));
  const logger = Logger.make(({ logLevel, message }) => stdio.writeError(logLine(logLevel, message)));
  const services = Layer.mergeAll(
    Layer.succeed(Host, captureHost(distDir)),
    Layer.succeed(Stdio, stdio),
    Layer.succeed(Cancellation, cancellation),
    Logger.replace(Logger.defaultLogger, logger),
  );

  const fiber = Effect.runFork(Effect.provide(runCli(argv), services));
  fiber.addObserver((exit) =>
    stdio.whenDrained(() => process.exit(cancellation.reason()?.exitCode ?? Exit.getOrElse(exit, crash))),
  );
};
