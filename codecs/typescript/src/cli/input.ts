// The files on a command line: their formats, and their goldens.

import { createReadStream, statSync } from "node:fs";
import { DatasetError, parseStream, type ConversationalGolden, type Format, type Golden, type ReadOptions } from "../index.js";
import { NEEDS_PYTHON, Refusal, fileError, type FileProblem } from "./terminal.js";

export type AnyGolden = Golden | ConversationalGolden;

export interface Input {
  /** As messages show it. */
  name: string;
  format: Format;
  open: () => AsyncIterable<Uint8Array>;
}

const FORMATS = new Map<string, Format>([
  ["json", "json"],
  ["jsonl", "jsonl"],
  ["ndjson", "jsonl"],
  ["csv", "csv"],
  ["tsv", "tsv"],
  ["tab", "tsv"],
]);

export const formatInName = (name: string) => FORMATS.get(/\.([^.]*)$/.exec(name)?.[1]?.toLowerCase() ?? "");

/** `chosen` is the value of --from or --to. */
export function formatOf(name: string, chosen: string | undefined): Format {
  const ending = chosen === undefined ? name : `.${chosen}`;
  const other = /\.(gz|zst)$/i.exec(name) ?? /\.(gz|zst|ya?ml|xlsx|parquet)$/i.exec(ending);
  const format = formatInName(ending);
  if (format && !other) return format;
  let message = "cannot tell the format; end the file's name with .json, .jsonl, .csv, .tsv, or name the format with --from or --to";
  if (other) message = `a ${other[0]} file ${NEEDS_PYTHON}`;
  else if (chosen !== undefined) message = `"${chosen}" is not a format; choose from json, jsonl, csv, tsv`;
  throw new Refusal([fileError(name, "unknown-format", message)]);
}

export function inputOf(path: string, chosen: string | undefined): Input {
  if (path === "-") return { name: "<stdin>", format: formatOf("<stdin>", chosen), open: () => process.stdin };
  if (statSync(path).isDirectory()) {
    throw new Refusal([fileError(path, "unreadable", `a folder ${NEEDS_PYTHON}; or name the files in it`)]);
  }
  return { name: path, format: formatOf(path, chosen), open: () => createReadStream(path) };
}

/** Adds the file's warnings to `warnings`, and throws a Refusal with its errors. */
export async function* goldensOf(
  { name: file, format, open }: Input,
  warnings: FileProblem[],
  options: Pick<ReadOptions, "kind"> = {},
): AsyncGenerator<AnyGolden> {
  const onWarning: ReadOptions["onWarning"] = (warning) => warnings.push({ ...warning, file });
  try {
    yield* parseStream(open(), { ...options, format, allWarnings: true, onWarning });
  } catch (error) {
    if (!(error instanceof DatasetError)) throw error;
    const problems = error.problems.map((problem) => ({ ...problem, file }));
    const noInput = problems.find(({ code, path }) => code === "missing-field" && (path === "input" || path === ""));
    if (noInput) noInput.message += `. A file with other names for its fields ${NEEDS_PYTHON}`;
    throw new Refusal(problems);
  }
}
