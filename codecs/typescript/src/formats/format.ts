// What the read loop and the write loop ask of a format.

import type { ParsedRecord } from "../fields.js";
import type { Code, Finding } from "../problems.js";
import type { Report } from "../report.js";
import type { ObjectShape } from "../shape.js";
import type { PlainObject } from "../values.js";

/** What a format hands its records to. */
export interface Sink {
  /** The line on which the unread text starts. The format moves it on. */
  line: number;
  /** How many records have been added. */
  readonly records: number;
  readonly report: Report;
  /**
   * Adds the record that starts on `line` and has `lineEnds` inside it. `lineOf` finds a finding's line,
   * if that may be a later one.
   */
  add(parse: () => ParsedRecord, lineEnds: number, lineOf?: (finding: Finding) => number): void;
  /** Whether that record, or an earlier one, has bytes that are not UTF-8. It then has no other problem (problem.syntax). */
  reachesBadBytes(lineEnds: number): boolean;
  /** Reports, once, what belongs to no record. */
  reportOfFile(code: Code, message: string, line?: number): void;
}

/**
 * Reads the whole records at the start of the text, and returns how many characters they took. The
 * rest comes again, with more. It throws a Fault, with `sink.line` at its line, if it cannot go on.
 */
export type Read = (text: string, isLast: boolean) => number;

export interface Codec {
  reader(sink: Sink): Read;
  write(records: PlainObject[], shape: ObjectShape): string;
}
