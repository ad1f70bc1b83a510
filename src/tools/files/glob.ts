const token = /\\(.)|(?<=^|[/{,])\*\*(?:\/|(?=$|[,}]))|\*+|\[[!^]?\]?[^\]]*\]|./gsu;

const literal = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

const toRegExp = (glob: string): RegExp => {
  let depth = 0;
  const source = glob.replace(token, (found, escaped: string | undefined) => {
    if (escaped !== undefined) return literal(escaped);
    if (found === "**/") return "(?:.*/)?";
    if (found.startsWith("*")) return found === "**" ? ".*" : "[^/]*";
    if (found === "?") return "[^/]";
    if (found.length > 2 && found.startsWith("[")) return found.replace(/^\[!/, "[^");
    if (found === "{" || (found === "}" && depth > 0)) {
      depth += found === "{" ? 1 : -1;
      return found === "{" ? "(?:" : ")";
    }
    return found === "," && depth > 0 ? "|" : literal(found);
  });
  return new RegExp(`^${source}$`, "s");
};

/** The whole of a path that a glob stands for. */
const anchored = (glob: string): string => {
  const body = glob.replace(/^\.$/, "").replace(/\/$/, "/**");
  const whole = body.includes("/") ? body.replace(/^\.\//, "") : `**/${body || "*"}`;
  return /[*?[\]{}][^/]*$/.test(whole) ? whole : `${whole}{,/**}`;
};

/**
 * Tests relative paths. A glob without a slash matches at any depth, one that ends in a folder's name matches what is in
 * it, and a leading `!` inverts it.
 * ripgrep's own `--glob` is of no use here: whatever it matches is searched even when git ignores it.
 */
export const globMatcher = (glob: string): ((path: string) => boolean) => {
  const inverted = glob.startsWith("!");
  const body = inverted ? glob.slice(1) : glob;
  const isList = body.includes("*") && !/[{[]/.test(body);
  let patterns: ReadonlyArray<RegExp>;
  try {
    patterns = (isList ? body.split(/, *(?=.)/) : [body]).map(anchored).map(toRegExp);
  } catch {
    throw new Error(`${glob} is not a valid glob. Check its braces and brackets`);
  }
  // Folders such as `[id]` are common, and whoever names one means the name.
  const named = (path: string) => `/${path}`.endsWith(`/${body}`) && body.includes("[");
  return (path) => (patterns.some((pattern) => pattern.test(path)) || named(path)) !== inverted;
};
