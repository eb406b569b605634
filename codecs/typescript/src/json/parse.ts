// Parses JSON with JSON.parse where that can be shown to lose nothing, and exactly otherwise.

import { MAX_DEPTH } from "../limits.js";
import { Fault, asFault, show, type Path } from "../problems.js";
import { get, isArray, keepItems, mayBeMoved, put, type Key, type PlainObject } from "../values.js";
import { parseExactly, type Parsed } from "./exact.js";
import { pythonToJson } from "./python.js";

const QUOTE = 0x22;
const MINUS = 0x2d;
const COLON = 0x3a;
const BACKSLASH = 0x5c;
const NO_FINDINGS = Object.freeze([]);

/** `depth` is that of the outermost value, where a record's is 1. Broken syntax throws a Fault. */
export function parseJson(text: string, depth: number): Parsed {
  let parsed: Parsed;
  try {
    parsed = { value: JSON.parse(text), findings: NO_FINDINGS, text };
  } catch {
    return parseExactly(text, depth);
  }
  // A repeated key leaves the value with fewer keys than the text. NaN equals no count.
  const notes: Notes = { hasUnicodeEscape: text.includes("\\u"), areFloats: [], next: 0 };
  const isExact = keysInText(text, notes) === keysInValue(parsed, "value", parsed.value, depth, notes);
  return isExact ? parsed : parseExactly(text, depth);
}

/** The JSON that a cell or text holds, or the Python literal that it holds instead (tolerate.python). */
export function parseHeld(text: string, depth: number): Parsed {
  // Failing is slow, so what cannot be JSON is not tried as JSON first.
  const parsed = /^[[{]+'/.test(text) ? undefined : parseOrExplain(text, depth);
  if (typeof parsed === "object") return parsed;
  const literal = parseOrExplain(pythonToJson(text) ?? "", depth);
  if (typeof literal === "string") {
    throw new Fault("invalid-json", `${parsed ?? (parseOrExplain(text, depth) as string)}: ${show(text)}`);
  }
  literal.findings = [{ code: "python-literal", message: "this is a Python literal; write it as JSON" }, ...literal.findings];
  return literal;
}

export function parseOrFault(text: string, depth: number): Parsed | Fault {
  try {
    return parseJson(text, depth);
  } catch (error) {
    return asFault(error);
  }
}

function parseOrExplain(text: string, depth: number): Parsed | string {
  const parsed = parseOrFault(text, depth);
  if (!(parsed instanceof Fault)) return parsed;
  if (parsed.code !== "invalid-json") throw parsed;
  return parsed.message;
}

/** What the text shows, and its value does not. */
interface Notes {
  /** Only an escape can make a lone surrogate, since the decoder reports a bare one. */
  hasUnicodeEscape: boolean;
  /** One for each number. With no key repeated or moved, the value has them in the same order. */
  areFloats: boolean[];
  next: number;
}

/** How many keys valid JSON has. It also notes which of its numbers are floats. */
function keysInText(text: string, notes: Notes): number {
  let keys = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = closingQuote(text, at);
    else if (code === COLON) keys++;
    else if (code === MINUS || isDigit(code)) {
      while (isDigit(text.charCodeAt(at + 1))) at++;
      notes.areFloats.push(isFloatMark(text[at + 1]));
      while (isFloatMark(text[at + 1]) || isDigit(text.charCodeAt(at + 1))) at++;
    }
  }
  return keys;
}

const isDigit = (code: number) => code >= 0x30 && code <= 0x39;
const isFloatMark = (mark?: string) => mark === "." || mark === "e" || mark === "E" || mark === "+" || mark === "-";

/** How many keys a value has, or NaN if JSON.parse may have changed it or missed a fault in it. */
function keysInValue(container: object, key: Key, value: unknown, depth: number, notes: Notes): number {
  if (typeof value === "string") return notes.hasUnicodeEscape && !value.isWellFormed() ? NaN : 0;
  if (typeof value === "number") {
    const isFloat = notes.areFloats[notes.next++];
    if (!isFloat) return Number.isSafeInteger(value) && !Object.is(value, -0) ? 0 : NaN;
    if (Number.isInteger(value)) put(container, key, value, true);
    return Number.isFinite(value) ? 0 : NaN;
  }
  if (typeof value !== "object" || value === null) return 0;
  if (depth > MAX_DEPTH) return NaN;
  let keys = 0;
  if (isArray(value)) {
    const numbersBefore = notes.next;
    for (let index = 0; index < value.length; index++) keys += keysInValue(value, index, value[index], depth + 1, notes);
    if (notes.next > numbersBefore) keepItems(value);
    return keys;
  }
  for (const name in value) {
    if (mayBeMoved(name) || (notes.hasUnicodeEscape && !name.isWellFormed())) return NaN;
    keys += 1 + keysInValue(value, name, (value as PlainObject)[name], depth + 1, notes);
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
  const root = parseExactly(text, -1, { starts }).value;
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
