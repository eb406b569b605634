// Parses JSON with JSON.parse where that can be shown to lose nothing, and exactly otherwise.

import { MAX_DEPTH } from "../limits.js";
import { isFloatSpelling, numberAt } from "../numbers.js";
import type { Path } from "../problems.js";
import { get, isArray, mayBeMoved, type Key, type PlainObject } from "../values.js";
import { parseExactly, type Parsed } from "./exact.js";

const QUOTE = 0x22;
const MINUS = 0x2d;
const COLON = 0x3a;
const BACKSLASH = 0x5c;
const NO_DUPLICATES = Object.freeze([]);

/** `depth` is that of the outermost value, where a record's is 1. Broken syntax throws a Fault. */
export function parseJson(text: string, depth: number): Parsed {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    return parseExactly(text, depth);
  }
  // A repeated key leaves the value with fewer keys than the text. NaN equals no count.
  if (keysInText(text) === keysInValue(value, depth)) return { value, duplicates: NO_DUPLICATES };
  return parseExactly(text, depth);
}

/** How many keys valid JSON has, or NaN if JSON.parse may change one of its numbers. */
function keysInText(text: string): number {
  let keys = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = closingQuote(text, at);
    else if (code === COLON) keys++;
    else if (code === MINUS || (code >= 0x30 && code <= 0x39)) {
      const spelling = numberAt(text, at) as string;
      if (!survivesAsNumber(spelling)) return NaN;
      at += spelling.length - 1;
    }
  }
  return keys;
}

function survivesAsNumber(spelling: string): boolean {
  if (!isFloatSpelling(spelling)) return spelling.length < 16 && spelling !== "-0";
  const float = Number(spelling);
  return Number.isFinite(float) && !Number.isInteger(float);
}

/** How many keys a value has, or NaN if it is too deep, has a lone surrogate or may be out of order. */
function keysInValue(value: unknown, depth: number): number {
  if (typeof value === "string") return value.isWellFormed() ? 0 : NaN;
  if (typeof value !== "object" || value === null) return 0;
  if (depth > MAX_DEPTH) return NaN;
  let keys = 0;
  if (isArray(value)) {
    for (const item of value) keys += keysInValue(item, depth + 1);
    return keys;
  }
  for (const key in value) {
    if (mayBeMoved(key) || !key.isWellFormed()) return NaN;
    keys += 1 + keysInValue((value as PlainObject)[key], depth + 1);
  }
  return keys;
}

/** The offset of the quote that closes the string which opens at `start`, or the length of the text. */
export function closingQuote(text: string, start: number): number {
  for (let at = text.indexOf('"', start + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text.charCodeAt(at - backslashes - 1) === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return text.length;
}

/** Gives the offset in valid JSON of the value at a path, or of the last value on the way to it. */
export function locator(text: string): (path: Path) => number {
  const starts = new Map<unknown, Map<Key, number>>();
  const root = parseExactly(text, 1, { starts }).value;
  return (path) => {
    let [value, offset] = [root, 0];
    for (const step of path) {
      const start = starts.get(value)?.get(step);
      if (start === undefined) break;
      [value, offset] = [get(value as object, step), start];
    }
    return offset;
  };
}
