/** Random hex digits. Ids only need to differ, not to be secret, so they do without the crypto module's start-up cost. */
export const randomId = (length: number): string =>
  Array.from({ length }, () => Math.floor(Math.random() * 16).toString(16)).join("");
