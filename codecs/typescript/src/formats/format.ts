// What the read loop and the write loop ask of a format.

import type { Parsed } from "../json/exact.js";
import type { Fault } from "../problems.js";
import type { ObjectShape } from "../shape.js";
import type { PlainObject } from "../values.js";

/** What a format hands its records to. */
export interface Sink {
  /** The line on which the unread text starts. The format moves it on. */
  line: number;
  /**
   * Adds the record that starts on `line` and has `lineEnds` inside it. `lineOf` finds a fault's line,
   * if that may be a later one.
   */
  add(parse: () => Parsed, lineEnds: number, lineOf?: (fault: Fault) => number): void;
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
