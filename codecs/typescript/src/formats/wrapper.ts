// Whether a file's only object holds the records, and under which key (tolerate.wrapper, tolerate.two-arrays).

import { GOLDEN } from "../generated/shapes.js";
import { fold } from "../names.js";
import { Fault, showAll } from "../problems.js";
import { isRecord } from "../records.js";
import { isArray, isObject, type PlainObject } from "../values.js";

const ADVICE = "save the records as an array, in a file of their own";

/** Undefined if the object is a record itself. */
export function keyOfRecords(object: PlainObject, format: "json" | "jsonl"): string | undefined {
  const keys = Object.keys(object);
  const arrays = keys.filter((key) => isArray(object[key]) && !GOLDEN.spellings.has(fold(key)) && fold(key) !== "turns");
  const items = (key: string) => object[key] as unknown[];
  const withRecords = arrays.filter((key) => items(key).some(isRecord));
  if (isRecord(object)) {
    if (format === "jsonl" || !withRecords.length) return undefined;
    throw new Fault("ambiguous", `this may be one record, or a wrapper around those in ${showAll(withRecords)}; ${ADVICE}`);
  }
  if (withRecords.length > 1) {
    throw new Fault("ambiguous", `the records may be in any of ${showAll(withRecords)}; ${ADVICE}`);
  }
  const withObjects = arrays.filter((key) =>
    items(key).length ? isObject(items(key)[0]) : key === "goldens" || keys.length === 1,
  );
  return withRecords[0] ?? (withObjects.length === 1 ? withObjects[0] : undefined);
}
