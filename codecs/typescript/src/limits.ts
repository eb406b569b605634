// The limits of SPEC section 7.

import { Fault } from "./problems.js";

export const MAX_DEPTH = 128;
export const MAX_COLUMNS = 16384;
export const MAX_INTEGER_LENGTH = 4300;
export const MAX_RECORD_BYTES = 128 * 1024 * 1024;

export const tooDeep = () => new Fault("too-deep", `arrays and objects nest more than ${MAX_DEPTH} deep`);
export const tooLarge = () => new Fault("too-large", "a record takes more than 128 MiB");

/** The text of a record, unless it is too large. */
export function sized(record: string): string {
  // A UTF-16 unit takes at most three bytes, so only a huge record needs to be measured.
  if (record.length * 3 > MAX_RECORD_BYTES && new TextEncoder().encode(record).length > MAX_RECORD_BYTES) {
    throw tooLarge();
  }
  return record;
}

export function checkColumns(count: number): void {
  if (count > MAX_COLUMNS) throw new Fault("too-large", `a table has more than ${MAX_COLUMNS} columns`);
}
