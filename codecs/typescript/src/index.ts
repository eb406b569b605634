// Reads, checks and writes datasets of goldens, at the core level of the SPEC.

import { hashRecords } from "./fingerprint.js";
import { codecOf, type Format } from "./formats/index.js";
import type { ConversationalGolden, Golden } from "./generated/types.js";
import { DatasetError, asFault, type Fault, type Problem } from "./problems.js";
import { Reader } from "./reader.js";
import { RecordChecker, SHAPES, type Kind } from "./records.js";
import type { PlainObject } from "./values.js";
import { checkWritable } from "./writable.js";

export type * from "./generated/types.js";
export type { Code } from "./problems.js";
export { DatasetError, type Format, type Kind, type Problem };

export interface ReadOptions<K extends Kind = Kind> {
  format: Format;
  /** The kind that the records must have. It also gives the result that type. */
  kind?: K;
}

export type GoldenOf<K extends Kind> = K extends "single-turn" ? Golden : ConversationalGolden;

/** The records of a file. Throws a DatasetError that holds every problem. */
export function parse<K extends Kind = Kind>(file: string | Uint8Array, options: ReadOptions<K>): GoldenOf<K>[] {
  const reader = new Reader(options.format, options.kind);
  const records = reader.push(file, true);
  throwAny(reader.problems());
  return records as GoldenOf<K>[];
}

/** The problems of a file, in the order of their lines. A valid file has none. */
export function validate(file: string | Uint8Array, options: ReadOptions): Problem[] {
  const reader = new Reader(options.format, options.kind);
  reader.push(file, true);
  return reader.problems();
}

/** Yields the records of a stream as they arrive. At a problem it yields no more, and ends by throwing. */
export async function* parseStream<K extends Kind = Kind>(
  stream: ReadableStream<Uint8Array>,
  options: ReadOptions<K>,
): AsyncGenerator<GoldenOf<K>, void, undefined> {
  const reader = new Reader(options.format, options.kind);
  const source = stream.getReader();
  try {
    for (let isLast = false; !isLast && !reader.hasStopped; ) {
      const { done, value = new Uint8Array() } = await source.read();
      isLast = done;
      yield* reader.push(value, isLast) as GoldenOf<K>[];
    }
  } finally {
    await source.cancel();
  }
  throwAny(reader.problems());
}

/** The text of the file that holds the records. Throws a DatasetError if it would not read back the same. */
export function stringify(goldens: Iterable<Golden | ConversationalGolden>, options: { format: Format }): string {
  const codec = codecOf(options.format);
  const checker = new RecordChecker("memory");
  const records: PlainObject[] = [];
  const problems: Problem[] = [];
  for (const [index, golden] of [...goldens].entries()) {
    let faults: Fault[];
    try {
      checkWritable(golden);
      const checked = checker.check(golden);
      records.push(checked.record);
      faults = checked.faults;
    } catch (error) {
      faults = [asFault(error)];
    }
    for (const fault of faults) {
      fault.path.unshift(index);
      problems.push(fault.toProblem());
    }
  }
  throwAny(problems);
  try {
    return codec.write(records, SHAPES[checker.kind ?? "single-turn"]);
  } catch (error) {
    throw new DatasetError([asFault(error).toProblem()]);
  }
}

/** 64 hexadecimal digits that are the same for the same records, in any format or language. */
export async function fingerprint(goldens: Iterable<Golden | ConversationalGolden>): Promise<string> {
  // Writing and reading checks the records, and gives them their canonical form.
  return hashRecords(parse(stringify(goldens, { format: "jsonl" }), { format: "jsonl" }));
}

function throwAny(problems: Problem[]): void {
  if (problems.length) throw new DatasetError(problems);
}
