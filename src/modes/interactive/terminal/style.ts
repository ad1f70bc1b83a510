// Only the terminal's own 16 colours, and never a background, so that the user's theme decides the contrast.
export type Style = (text: string) => string;

const style =
  (open: number, close: number): Style =>
  (text) =>
    text && `\x1b[${open}m${text.replaceAll(`\x1b[${close}m`, `\x1b[${close}m\x1b[${open}m`)}\x1b[${close}m`;

export const plain: Style = (text) => text;
export const bold: Style = style(1, 22);
export const dim: Style = style(2, 22);
export const italic: Style = style(3, 23);
export const underline: Style = style(4, 24);
export const struck: Style = style(9, 29);
export const red: Style = style(31, 39);
export const green: Style = style(32, 39);
export const yellow: Style = style(33, 39);
export const blue: Style = style(34, 39);
export const magenta: Style = style(35, 39);
export const cyan: Style = style(36, 39);

/** The parts that are there, with a dot between them. */
export const dotted = (...parts: ReadonlyArray<string | false | undefined>): string =>
  parts.filter(Boolean).join(" · ");
