#!/usr/bin/env node
// The command line: two of the Python package's commands, for this package's formats.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { convert } from "./convert.js";
import { Failure, NEEDS_PYTHON, Refusal, exitStatus, explainSystemError, headline, say } from "./terminal.js";
import { validate } from "./validate.js";

const PYTHON_COMMANDS = "explain split fmt update diff merge init show stats pull push schema conformance".split(" ");

const HELP = `Usage: goldenspec validate [OPTIONS] PATH...
       goldenspec convert [OPTIONS] INPUT... OUTPUT

  Check and convert LLM evaluation datasets in JSON, JSONL, CSV and TSV. A file's
  name gives its format. - is standard input or output, with --from or --to.

  Exit status: 0 fine, 1 the data has errors, 2 wrong usage or an unreadable file.

validate reports the problems of reading:
  --ignore CODE,...  Leave out these warnings.
  --strict           Fail on warnings too.
  --output STYLE     full (the default), concise, json, github.

convert writes datasets as one, whole or not at all:
  --to FORMAT        Write as this, whatever OUTPUT's name.
  --overwrite        Replace the goldens in an output that exists.
  --force            Replace an output, whatever it holds.

Both:
  --from FORMAT      Read as: json, jsonl, csv, tsv.
  --no-settings      Ignore [tool.goldenspec] in pyproject.toml.

The Python package has more commands, options and formats. It also reads folders
and other tools' files, and looks for duplicates and blanks.
`;

async function run([command, ...args]: string[]): Promise<number> {
  if (command === undefined) {
    process.stderr.write(HELP);
    return 2;
  }
  if ([command, ...args].some((arg) => arg === "--help" || arg === "-h")) {
    process.stdout.write(HELP);
    return 0;
  }
  if (command === "--version") {
    const { version } = JSON.parse(readFileSync(join(__dirname, "../../../package.json"), "utf8")) as { version: string };
    say(`goldenspec, version ${version}`);
    return 0;
  }
  if (command === "validate") return validate(args);
  if (command === "convert") return convert(args);
  throw new Failure(PYTHON_COMMANDS.includes(command) ? `${command} ${NEEDS_PYTHON}` : `No such command '${command}'.`);
}

/** Prints why the command failed, and gives its exit status. */
function report(error: unknown): number {
  if (error instanceof Refusal) {
    for (const problem of error.problems) say(headline(problem), process.stderr);
    return exitStatus(error.problems);
  }
  const { path } = error as NodeJS.ErrnoException;
  const message = error instanceof Failure ? error.message : explainSystemError(error);
  say(`Error: ${path ? `${path}: ` : ""}${message}`, process.stderr);
  return 2;
}

process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  process.exit(error.code === "EPIPE" ? 141 : report(error));
});
void run(process.argv.slice(2))
  .catch(report)
  .then((status) => (process.exitCode = status));
