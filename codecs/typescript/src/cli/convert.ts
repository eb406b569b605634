// `goldenspec convert`.

import { fstatSync, type Stats } from "node:fs";
import { pipeline } from "node:stream/promises";
import { DatasetError, stringify, type Format, type Kind } from "../index.js";
import { DOUBTS } from "../problems.js";
import { kindOf } from "../records.js";
import { statOf, writeAtomically } from "./atomic.js";
import { formatInName, formatOf, goldensOf, inputOf, type AnyGolden } from "./input.js";
import { parseOptions, requireOneStdin } from "./options.js";
import { refuse, requireReplaceable } from "./overwriting.js";
import { Failure, NEEDS_PYTHON, Refusal, explainSystemError, headline, plural, safe, say, type FileProblem } from "./terminal.js";

const BATCH_SIZE = 500;

export async function convert(args: string[]): Promise<number> {
  const { values, positionals: paths } = parseOptions(args, {
    to: { type: "string" },
    overwrite: { type: "boolean" },
    force: { type: "boolean" },
  });
  const output = paths.pop();
  if (output === undefined || !paths.length) {
    throw new Failure("name what to read and what to write, as in: goldens.csv out.jsonl");
  }
  requireOneStdin(paths);
  const name = output === "-" ? "<stdout>" : output;
  const format = formatOf(name, values.to);
  const inputs = paths.map((path) => inputOf(path, values.from));
  const written = output === "-" ? fstatSync(1) : statOf(output);
  const isInPlace = paths.some((path) => isSameFile(path === "-" ? fstatSync(0) : statOf(path), written));
  if (isInPlace && isSameFile(written, fstatSync(1))) {
    throw new Failure("the output goes into an input, which would then be read without end; name the file as the output");
  }

  let count = 0;
  async function* goldens() {
    let kind: Kind | undefined;
    for (const input of inputs) {
      const warnings: FileProblem[] = [];
      for await (const golden of goldensOf(input, warnings, { kind })) {
        kind ??= kindOf(golden);
        count++;
        yield golden;
      }
      for (const warning of warnings) if (DOUBTS.some((code) => code === warning.code)) say(headline(warning), process.stderr);
    }
  }
  async function mayReplace() {
    if (values.force) return;
    if (isInPlace) refuse(name, `finding what a rewrite in place would lose ${NEEDS_PYTHON}`);
    // The file may be in the format of its name, though another is to be written.
    await requireReplaceable(inputOf(name, formatInName(name) ?? format), count, Boolean(values.overwrite));
  }

  const text = textOf(goldens(), format);
  try {
    if (output !== "-") await writeAtomically(output, text, mayReplace);
    else await pipeline(process.stdout.isTTY ? forScreen(text) : text, process.stdout, { end: false });
  } catch (error) {
    if (error instanceof DatasetError) throw new Refusal(error.problems.map((problem) => ({ ...problem, file: name })));
    const message = explainSystemError(error);
    const { path = "" } = error as NodeJS.ErrnoException;
    throw new Failure(`${paths.includes(path) ? path : name}: ${message}`);
  }
  say(`Wrote ${plural(count, "golden")} to ${output === "-" ? "standard output" : output}.`, process.stderr);
  return 0;
}

/** The file's text, in pieces. A table is one piece, because its header depends on every golden. */
async function* textOf(goldens: AsyncIterable<AnyGolden>, format: Format): AsyncGenerator<string> {
  let batch: AnyGolden[] = [];
  let opening = "[";
  for await (const golden of goldens) {
    if (batch.length === BATCH_SIZE && (format === "json" || format === "jsonl")) {
      const text = stringify(batch, { format });
      yield format === "json" ? opening + text.slice(1, -"\n]\n".length) : text;
      [batch, opening] = [[], ","];
    }
    batch.push(golden);
  }
  const text = stringify(batch, { format });
  yield format === "json" ? opening + text.slice(1) : text;
}

async function* forScreen(text: AsyncIterable<string>): AsyncGenerator<string> {
  for await (const piece of text) yield piece.replace(/[^\t\n]+/g, safe);
}

function isSameFile(first: Stats | undefined, second: Stats | undefined): boolean {
  return first?.isFile() === true && first.ino === second?.ino && first.dev === second.dev;
}
