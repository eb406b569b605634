// Which field a key names, or nearly names (tolerate.spelling, warn.near-miss).

import type { PlainObject } from "./values.js";

/** Two names are near if this share of their letters is common to both, in order. */
const NEAR = 0.85;
/** What other tools call the `input_parameters` of a tool call. */
const ARGUMENTS = /^(args|arguments|input|params|parameters)$/;
const MOST_REMEMBERED = 1000;

/** A file repeats its keys in every record, so what is worked out from a key is remembered. */
export function remembered<T>(workOut: (key: string) => T): (key: string) => T {
  const results = new Map<string, T>();
  return (key) => {
    let result = results.get(key);
    if (result === undefined) {
      if (results.size === MOST_REMEMBERED) results.clear();
      results.set(key, (result = workOut(key)));
    }
    return result;
  };
}

/** What is left of a name once its spelling is set aside: ASCII case, whitespace, `_` and `-`. */
export function fold(name: string): string {
  return name.replace(/[ \t\r\n\u00a0_-]/g, "").replace(/[A-Z]/g, (letter) => letter.toLowerCase());
}

export const foldKey = remembered(fold);

/** The key that spells a one-word name and holds neither `null` nor `except`, if the object has one. */
export function keyFor(object: PlainObject, name: string, except?: string): string | undefined {
  for (const key in object) {
    // Most keys start with another small letter, and need no folding.
    const first = key.charCodeAt(0);
    if (first >= 0x61 && first <= 0x7a && first !== name.charCodeAt(0)) continue;
    if (foldKey(key) === name && (object[key] ?? except) !== except) return key;
  }
  return undefined;
}

/** Whether the key may be a slip for the name. Keys that start with `x_` are the user's own. */
export function isNear(key: string, name: string): boolean {
  const [first, second] = [foldKey(key), foldKey(name)];
  if (name === "input_parameters" && ARGUMENTS.test(first)) return true;
  const needed = (NEAR * (first.length + second.length)) / 2;
  return !key.startsWith("x_") && needed <= Math.min(first.length, second.length) && commonLetters(first, second) >= needed;
}

/** The length of the longest common subsequence. */
function commonLetters(first: string, second: string): number {
  let above: number[] = [];
  for (const letter of first) {
    const row = [0];
    for (let at = 0; at < second.length; at++) {
      row.push(letter === second[at] ? (above[at] ?? 0) + 1 : Math.max(row[at] ?? 0, above[at + 1] ?? 0));
    }
    above = row;
  }
  return above.at(-1) ?? 0;
}
