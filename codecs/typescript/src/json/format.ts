// Values to JSON text (write.text, write.json, write.jsonl).

import { formatNumber } from "../numbers.js";
import { get, isArray, isObject, isWholeFloat, itemsOf, keysOf, type Key } from "../values.js";

/** Compact, or indented if given the `margin` (a line feed and spaces) that starts the value's lines. */
export function formatJson(value: unknown, margin = ""): string {
  const inner = margin && `${margin}  `;
  if (isArray(value)) {
    const items = itemsOf(value).map((_, index, array) => inner + formatMember(array, index, inner));
    return items.length ? `[${items.join(",")}${margin}]` : "[]";
  }
  if (isObject(value)) {
    const colon = margin ? ": " : ":";
    const keys = keysOf(value).filter((key) => value[key] !== undefined);
    const members = keys.map((key) => inner + JSON.stringify(key) + colon + formatMember(value, key, inner));
    return members.length ? `{${members.join(",")}${margin}}` : "{}";
  }
  return typeof value === "bigint" ? String(value) : JSON.stringify(value);
}

/** A number is formatted through its container, which knows 1.0 from 1. */
export function formatMember(container: object, key: Key, margin = ""): string {
  const value = get(container, key);
  return typeof value === "number" ? formatNumber(value, isWholeFloat(container, key)) : formatJson(value, margin);
}
