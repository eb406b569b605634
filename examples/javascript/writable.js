// What a writer refuses because it would not read back (write.lossless, write.reserved).

import { isJsonScalar, isText } from "./json.js";
import { Problem, checkDepth } from "./problems.js";
import { SINGLE_TURN } from "./schema.js";

/** tolerate.spelling */
const fold = (key) => key.replace(/[ \t\r\n\u00a0_-]/g, "").replace(/[A-Z]/g, (letter) => letter.toLowerCase());

export const isSpelling = (key, names) => names.some((name) => fold(name) === fold(key));

export function checkNotSpelling(key, names) {
  const name = names.find((candidate) => fold(candidate) === fold(key));
  if (name) throw new Problem("reserved-key", undefined, `${JSON.stringify(key)} would read back as ${name}`);
}

export function checkUnknownKey(key, value, shape) {
  checkNotSpelling(key, [...shape.fields.keys(), ...shape.aliases.keys()]);
  if (shape === SINGLE_TURN && value !== "") checkNotSpelling(key, ["scenario"]);
}

export function checkWritable(value, depth = 1) {
  if (Array.isArray(value) || (value instanceof Map && [...value.keys()].every(isTextKey))) {
    checkDepth(depth);
    for (const item of value.values()) checkWritable(item, depth + 1);
  } else if (!isJsonScalar(value)) throw new Problem("unwritable", undefined, "a key or value that JSON cannot hold");
}

const isTextKey = (key) => isText(key) && isJsonScalar(key);
