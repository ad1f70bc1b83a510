import { grantArgs, launcherPath } from "@deepseek-ai/node-addon-landlock-run";

/** What a confined program may write. Paths are real and exist. */
export interface Policy {
  readonly writable: ReadonlyArray<string>;
  /** Folders inside writable ones that must stay unwritten. Landlock cannot express these. */
  readonly except: ReadonlyArray<string>;
}

/** The words that go in front of a command to confine it. */
export type Wrapper = (policy: Policy) => ReadonlyArray<string>;

export const linuxDevices: ReadonlyArray<string> = ["null", "zero", "full", "tty", "ptmx", "pts"].map(
  (name) => `/dev/${name}`,
);

export const landlockWrapper = (devices: ReadonlyArray<string>): Wrapper => {
  const launcher = launcherPath();
  return ({ writable }) => [launcher, ...grantArgs({ readOnly: ["/"], readWrite: [...devices, ...writable] }), "--"];
};

// Enough for root to work with files of any owner, and not enough to mount a folder writable again.
const rootCapabilities = ["CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "SETGID", "SETUID", "NET_BIND_SERVICE"];

/** There is no pid namespace, because a command must be able to signal what an earlier one started. */
export const bwrapWrapper =
  (program: string, isRoot: boolean): Wrapper =>
  ({ writable, except }) => [
    ...[program, "--ro-bind", "/", "/", "--dev", "/dev"],
    ...writable.flatMap((path) => ["--bind", path, path]),
    ...except.flatMap((path) => ["--ro-bind", path, path]),
    ...(isRoot ? ["--cap-drop", "ALL", ...rootCapabilities.flatMap((name) => ["--cap-add", `CAP_${name}`])] : []),
    "--",
  ];

const sandboxExecPath = "/usr/bin/sandbox-exec";

/** The last rule that matches decides. Paths travel as parameters, so no file name is ever read as profile text. */
export const sandboxExecWrapper: Wrapper = ({ writable, except }) => {
  const profile = [
    "(version 1)",
    "(allow default)",
    "(deny file-write*)",
    '(allow file-write* (regex #"^/dev/(null|zero|tty|ptmx|dtracehelper|ttys[0-9]+|fd/[0-9]+)$"))',
    ...writable.map((_, index) => `(allow file-write* (subpath (param "WRITABLE_${index}")))`),
    ...except.map((_, index) => `(deny file-write* (subpath (param "EXCEPT_${index}")))`),
  ];
  return [
    ...[sandboxExecPath, "-p", profile.join("\n")],
    ...writable.map((path, index) => `-DWRITABLE_${index}=${path}`),
    ...except.map((path, index) => `-DEXCEPT_${index}=${path}`),
    "--",
  ];
};
