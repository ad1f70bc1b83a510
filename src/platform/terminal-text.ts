import { stripVTControlCharacters } from "node:util";

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what must not reach a terminal
const controls = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** Makes outside text safe to show on a terminal: no escape sequences, controls or bidi overrides. Tabs and LF stay. */
export const printable = (text: string): string => stripVTControlCharacters(text).replace(controls, "");
