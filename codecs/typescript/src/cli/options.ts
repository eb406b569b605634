// A command's arguments, and the refusal of what only the Python package can do.

import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseArgs, type ParseArgsConfig } from "node:util";
import { Failure, NEEDS_PYTHON } from "./terminal.js";

const SHARED = {
  from: { type: "string" },
  "no-settings": { type: "boolean" },
} as const;

const PYTHON_OPTIONS = `
  require schema against level only-datasets
  to-layout where head sample seed fields drop-duplicates drop-near-duplicates
  output-list-delimiter formula-guard no-formula-guard
  layout records map header encoding list-delimiter tool-delimiter sheet pad-short-rows skip-columns
`.trim().split(/\s+/);

type Options = NonNullable<ParseArgsConfig["options"]>;
type Parsed<O extends Options> = ReturnType<typeof parseArgs<{ options: typeof SHARED & O; allowPositionals: true }>>;

export function parseOptions<O extends Options>(args: string[], own: O): Parsed<O> {
  const options = { ...SHARED, ...own };
  const given = parseArgs({ args, options, strict: false });
  for (const name of Object.keys(given.values)) {
    if (PYTHON_OPTIONS.includes(name)) throw new Failure(`--${name} ${NEEDS_PYTHON}`);
    if (!Object.hasOwn(options, name)) throw new Failure(`No such option: ${name.length > 1 ? "--" : "-"}${name}`);
  }
  if (!given.values["no-settings"]) refuseSettings(process.cwd());
  try {
    return parseArgs({ args, options, allowPositionals: true });
  } catch (error) {
    throw new Failure((error as Error).message.replaceAll("\n", " "));
  }
}

export function requireOneStdin(paths: string[]): void {
  if (paths.indexOf("-") !== paths.lastIndexOf("-")) throw new Failure("standard input can be read only once; give - once");
}

/** Settings change how files are read and judged, so ignoring them unasked would give other results than Python's. */
function refuseSettings(folder: string): void {
  const path = join(folder, "pyproject.toml");
  if (existsSync(path) && /^\s*\[tool\.goldenspec[.\]]/m.test(readFileSync(path, "utf8"))) {
    throw new Failure(`${path}: [tool.goldenspec] ${NEEDS_PYTHON}; to go on without it, use --no-settings`);
  }
  if (!existsSync(join(folder, ".git")) && dirname(folder) !== folder) refuseSettings(dirname(folder));
}
