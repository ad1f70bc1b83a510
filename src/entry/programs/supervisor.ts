// Runs zi's shell commands, and ends all of zi's children when zi is gone, however it went.
import { Socket } from "node:net";
import { supervise } from "../../platform/children/supervise.ts";

// On macOS a title registers the process as an application, which would delay the first command.
if (process.platform !== "darwin") process.title = "zi-supervisor";
// Its work begins when zi ends, so a signal that is meant for zi must not end it first.
for (const signal of ["SIGHUP", "SIGINT", "SIGTERM"]) process.on(signal, () => {});

const input = (fd: number): Socket => new Socket({ fd, readable: true, writable: false });

supervise(input(0), new Socket({ fd: 1, readable: false, writable: true }), input(3)).then(() => process.exit(0));
