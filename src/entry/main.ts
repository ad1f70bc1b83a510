export const main = (_distDir: string): void => {};
