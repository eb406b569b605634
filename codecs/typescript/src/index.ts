// Reads, checks and writes datasets of goldens, at both levels of the SPEC.

import type { FileData } from "./encoding.js";
import { hashRecords } from "./fingerprint.js";
import { codecOf, type Format } from "./formats/index.js";
import { plain } from "./forms.js";
import type { ConversationalGolden, Golden } from "./generated/types.js";
import { asFault, describe, type Finding, type Problem } from "./problems.js";
import { Reader } from "./reader.js";
import { RecordChecker, SHAPES, kindOf, type Kind } from "./records.js";
import { Report } from "./report.js";
import { piecesOf, type FileStream } from "./streams.js";
import { copy, isObject, type PlainObject } from "./values.js";
import { checkWritable } from "./writable.js";

export type * from "./generated/types.js";
export { DatasetError, formatProblem, printable, type Code } from "./problems.js";
export type { FileData, FileStream, Format, Kind, Problem };

export interface ValidateOptions<K extends Kind = Kind> {
  format: Format;
  /** The kind that the records must have. It also gives the result that type. */
  kind?: K;
}

export interface ReadOptions<K extends Kind = Kind> extends ValidateOptions<K> {
  /** Is told, when the reading ends, of each way in which the records may not be what was meant. The default is `console.warn`. */
  onWarning?: (problem: Problem) => void;
  /** Also warn of what is read with certainty, such as `Expected Output` for `expected_output`, as `validate` does. */
  allWarnings?: boolean;
}

export type GoldenOf<K extends Kind> = K extends "single-turn" ? Golden : ConversationalGolden;

/** The records of a file. Throws a DatasetError that holds its errors. */
export function parse<K extends Kind = Kind>(file: FileData, options: ReadOptions<K>): GoldenOf<K>[] {
  const reader = new Reader(options);
  const records = reader.push(file, true);
  warn(reader.report, options);
  if (reader.report.hasErrors) throw reader.report.toError();
  return records as GoldenOf<K>[];
}

/** Yields the records of a stream as they arrive. Once it knows of an error it yields no more, and ends by throwing. */
export async function* parseStream<K extends Kind = Kind>(
  stream: FileStream,
  options: ReadOptions<K>,
): AsyncGenerator<GoldenOf<K>, void, undefined> {
  const reader = new Reader(options);
  try {
    for await (const records of readAll(reader, stream)) yield* records as GoldenOf<K>[];
  } finally {
    warn(reader.report, options);
  }
  if (reader.report.hasErrors) throw reader.report.toError();
}

/** The errors and warnings of a file, in the order of their lines. A file with no error can be read. */
export function validate(file: FileData, options: ValidateOptions): Problem[] {
  const reader = new Reader({ ...options, allWarnings: true });
  reader.push(file, true);
  return reader.report.problems();
}

/** As `validate`, without holding the file in memory. */
export async function validateStream(stream: FileStream, options: ValidateOptions): Promise<Problem[]> {
  const reader = new Reader({ ...options, allWarnings: true });
  const batches = readAll(reader, stream);
  while (!(await batches.next()).done);
  return reader.report.problems();
}

/** The text of the file that holds the records. Throws a DatasetError if it would not read back the same. */
export function stringify(goldens: Iterable<Golden | ConversationalGolden>, options: { format: Format }): string {
  const codec = codecOf(options.format);
  const checker = new RecordChecker("memory");
  const report = new Report();
  const records: PlainObject[] = [];
  for (const [index, golden] of [...goldens].entries()) {
    let findings: Finding[];
    try {
      checkWritable(golden);
      const checked = checker.check(plain(golden));
      records.push(checked.record);
      findings = checked.findings;
    } catch (error) {
      findings = [asFault(error)];
    }
    for (const { code, message, path = [] } of findings) {
      report.add({ code, message, path: [index, ...path] }, undefined, index);
    }
  }
  try {
    if (!report.hasErrors) return codec.write(records, SHAPES[checker.kind ?? "single-turn"]);
  } catch (error) {
    const fault = asFault(error);
    report.add(fault, undefined, fault.path[0] as number | undefined);
  }
  throw report.toError();
}

/**
 * 64 hexadecimal digits that are the same for the same records, in any format or language. Copy a record with
 * `copyGolden`: a spread or `structuredClone` turns the float 1.0 into the integer 1, which changes the fingerprint.
 */
export async function fingerprint(goldens: Iterable<Golden | ConversationalGolden>): Promise<string> {
  // Writing and reading checks the records, and gives them their canonical form.
  return hashRecords(parse(stringify(goldens, { format: "jsonl" }), { format: "jsonl", onWarning: () => undefined }));
}

/** A deep copy that is written as the original is, and has its fingerprint. */
export function copyGolden<G extends Golden | ConversationalGolden>(golden: G): G {
  return copy(golden) as G;
}

/** Whether this is a single-turn record. It looks only at `input` and `scenario`. */
export function isGolden(value: unknown): value is Golden {
  return isObject(value) && kindOf(value) === "single-turn" && typeof value.input === "string";
}

/** Whether this is a multi-turn record. It looks only at `scenario`. */
export function isConversationalGolden(value: unknown): value is ConversationalGolden {
  return isObject(value) && kindOf(value) === "multi-turn" && typeof value.scenario === "string";
}

async function* readAll(reader: Reader, stream: FileStream): AsyncGenerator<PlainObject[], void, undefined> {
  for await (const piece of piecesOf(stream)) {
    yield reader.push(piece, false);
    if (reader.hasStopped) return;
  }
  yield reader.push(new Uint8Array(), true);
}

function warn(report: Report, { onWarning = warnOnConsole }: ReadOptions): void {
  for (const problem of report.problems()) if (problem.severity === "warning") onWarning(problem);
}

function warnOnConsole(problem: Problem): void {
  console.warn(`goldenspec: ${describe(problem)}`);
}
