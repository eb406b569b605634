// The SHA-256 by which a result can cite its dataset (write.fingerprint).

import { formatMember } from "./json/format.js";
import { get, isArray, isObject, keysOf, type Key } from "./values.js";

/** For canonical records, as a reader gives them. */
export async function hashRecords(records: object[]): Promise<string> {
  const lines = records.map((_, index) => `${formatSorted(records, index)}\n`);
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(lines.join("")));
  return Array.from(new Uint8Array(digest), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

function formatSorted(container: object, key: Key): string {
  const value = get(container, key);
  if (isArray(value)) return `[${value.map((_, index) => formatSorted(value, index)).join(",")}]`;
  if (!isObject(value)) return formatMember(container, key);
  const names = [...keysOf(value)].sort(byCodePoint);
  return `{${names.map((name) => `${JSON.stringify(name)}:${formatSorted(value, name)}`).join(",")}}`;
}

/** JavaScript's own order is by UTF-16 unit, which puts emoji before U+E000 to U+FFFF. */
function byCodePoint(left: string, right: string): number {
  let index = 0;
  while (index < left.length && left[index] === right[index]) index++;
  return (left.codePointAt(index) ?? -1) - (right.codePointAt(index) ?? -1);
}
