// Whether a file's only object holds the records, and under which key (tolerate.wrapper, tolerate.two-arrays).

import { Fault, showAll } from "../problems.js";
import { isFieldOfEitherKind, isRecord } from "../records.js";
import { isArray, isObject, type PlainObject } from "../values.js";

const ADVICE = "save the records as an array, in a file of their own";

/** Undefined if the object is a record itself. */
export function keyOfRecords(object: PlainObject, format: "json" | "jsonl"): string | undefined {
  const keys = Object.keys(object);
  const arrays = keys.filter((key) => isArray(object[key]) && !isFieldOfEitherKind(key));
  const items = (key: string) => object[key] as unknown[];
  const withObjects = arrays.filter((key) => isObject(items(key)[0]));
  const withRecords = withObjects.filter((key) => items(key).some(isRecord));
  if (isRecord(object)) {
    if (format === "jsonl" || !withRecords.length) return undefined;
    throw new Fault("ambiguous", `this may be one record, or a wrapper around those in ${showAll(withRecords)}; ${ADVICE}`);
  }
  if (withRecords.length > 1) {
    throw new Fault("ambiguous", `the records may be in any of ${showAll(withRecords)}; ${ADVICE}`);
  }
  if (withObjects.length) return withRecords[0] ?? (withObjects.length === 1 ? withObjects[0] : undefined);
  return arrays.find((key) => !items(key).length && (key === "goldens" || keys.length === 1));
}
