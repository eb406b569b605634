// Refuses the values that JavaScript can hold and a file cannot (write.lossless).

import { MAX_DEPTH, MAX_INTEGER_LENGTH, tooDeep } from "./limits.js";
import { Fault, type Path } from "./problems.js";
import { get, isArray, isPlain } from "./values.js";

/** Throws a Fault. A key whose value is `undefined` is absent, as it is to JSON.stringify. */
export function checkWritable(value: unknown, path: Path = []): void {
  const reason = whyUnwritable(value);
  if (reason) throw new Fault("unwritable", `a file cannot hold ${reason}`, path);
  if (typeof value !== "object" || value === null) return;
  if (path.length >= MAX_DEPTH) throw tooDeep();
  for (const key of isArray(value) ? value.keys() : Object.keys(value)) {
    path.push(key);
    if (typeof key === "string") checkWritable(key, path);
    if (typeof key === "number" || get(value, key) !== undefined) checkWritable(get(value, key), path);
    path.pop();
  }
}

function whyUnwritable(value: unknown): string | false {
  switch (typeof value) {
    case "boolean":
      return false;
    case "string":
      return !value.isWellFormed() && "a lone surrogate";
    case "number":
      return !Number.isFinite(value) && String(value);
    case "bigint":
      return String(value).length > MAX_INTEGER_LENGTH && `an integer of more than ${MAX_INTEGER_LENGTH} characters`;
    case "object":
      return value !== null && !isArray(value) && !isPlain(value) && "an instance of a class, such as a Date or a Map";
    default:
      return `a value of type ${typeof value}`;
  }
}
