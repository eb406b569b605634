// The limits of SPEC section 7.

import { Fault, showCount } from "./problems.js";

export const MAX_DEPTH = 128;
export const MAX_COLUMNS = 16384;
export const MAX_INTEGER_LENGTH = 4300;
export const MAX_RECORD_BYTES = 128 * 1024 * 1024;

export const tooDeep = () => new Fault("too-deep", `nested more than ${MAX_DEPTH} levels deep; flatten the value`);
export const tooLarge = () => new Fault("too-large", "the record is larger than 128 MiB; split it");

/** The text of a record, unless it is too large. */
export function sized(record: string): string {
  // A UTF-16 unit takes at most three bytes, so only a huge record needs to be measured.
  if (record.length * 3 > MAX_RECORD_BYTES && new TextEncoder().encode(record).length > MAX_RECORD_BYTES) {
    throw tooLarge();
  }
  return record;
}

export function checkColumns(count: number): void {
  if (count > MAX_COLUMNS) throw new Fault("too-large", `a table has at most ${showCount(MAX_COLUMNS)} columns; use JSONL`);
}
