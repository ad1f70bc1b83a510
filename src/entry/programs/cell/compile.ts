import { createRequire, register } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { constants, Script } from "node:vm";

/** Cells run as if they were this file, so that `import()` and `require` start from the working directory. */
export const cellFile: string = join(process.cwd(), "<cell>");

export const cellRequire: NodeJS.Require = createRequire(cellFile);

const evaluate = (source: string): unknown =>
  new Script(source, {
    filename: cellFile,
    importModuleDynamically: constants.USE_MAIN_CONTEXT_DEFAULT_LOADER,
  }).runInThisContext();

const startsWithArrow = /^(\s*(\/\/.*\n|\/\*((?!\*\/)[\s\S])*\*\/))*\s*(async\s*\(|\(\w*\)\s*=>)/;

/** Takes a function, an expression or a function's body. The code sees `scope`'s members as variables. */
export const runCode = async (code: string, scope: object, argument: unknown): Promise<unknown> => {
  const compile = (body: string) =>
    evaluate(`({${Object.keys(scope).join()}}) => async () => {${body}\n}`) as (scope: object) => () => unknown;
  let compiled: ReturnType<typeof compile>;
  try {
    compiled = compile(`return (${code.trimEnd().replace(/;$/, "")}\n)`);
  } catch (error) {
    // As a body, a function with a syntax error fails in the same place, and one followed by `;` would never be called.
    if (!(error instanceof SyntaxError)) throw error;
    compiled = compile(startsWithArrow.test(code) ? `const cell = ${code}\nreturn cell` : code);
  }
  const value = await compiled(scope)();
  return typeof value === "function" ? value(argument) : value;
};

// Node keeps an ES module for good, by URL. This gives the project's own modules a new URL in each cell.
const freshModules = `export const resolve = async (specifier, context, next) => {
  const found = await next(specifier, context);
  const cell = /\\?cell=\\d+$/.exec(context.parentURL ?? "")?.[0];
  return cell && /^file:(?!.*(\\/node_modules\\/|\\?))/.test(found.url) ? { ...found, url: found.url + cell } : found;
};`;
let registered = false;

const isOwnFile = (location: string): boolean => !location.includes("/node_modules/");

/** Imports a package, or a JavaScript or TypeScript file of the project as it is now. */
export const importFromProject = async (specifier: string, cell: number): Promise<unknown> => {
  const { createJiti } = await import("jiti");
  const jiti = createJiti(cellFile, { fsCache: false, moduleCache: false });
  const url = jiti.esmResolve(specifier);
  if (url.endsWith(".cjs")) return cellRequire(fileURLToPath(url));
  if (!/^file:.*\.m?js$/.test(url) || !isOwnFile(url)) return jiti.import(specifier);
  if (!registered) register(`data:text/javascript,${encodeURIComponent(freshModules)}`);
  registered = true;
  return import(`${url}?cell=${cell}`);
};

/** An earlier cell may have loaded a file that has been edited since. */
export const forgetRequiredFiles = (): void => {
  for (const file of Object.keys(cellRequire.cache).filter(isOwnFile)) delete cellRequire.cache[file];
};
