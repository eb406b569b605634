// Checks a value against its shape, and gives its canonical form (SPEC sections 1 to 3).

import { readList, readMarker } from "./forms.js";
import { GOLDEN } from "./generated/shapes.js";
import { Fault, asFault, type Code, type Path } from "./problems.js";
import { fold, type ListShape, type NumberShape, type ObjectShape, type Shape } from "./shape.js";
import { isArray, isObject, isWholeFloat, keepKeyOrder, keysOf, put, type Key, type PlainObject } from "./values.js";

/** Where values come from. DeepEval's forms hold in files, and not in what is about to be written. */
export type Source = "json" | "jsonl" | "csv" | "memory";

/** It changes no value that it is given. One with a fault is returned as it is. */
export class FieldChecker {
  faults: Fault[] = [];
  private readonly path: Path = [];

  constructor(private readonly source: Source) {}

  object(given: PlainObject, shape: ObjectShape): PlainObject {
    const object: PlainObject = {};
    const keys = this.source === "memory" ? inCanonicalOrder(keysOf(given), shape) : keysOf(given);
    let hasUnknownKeys = false;
    for (const key of keys) {
      const value = given[key];
      const field = shape.fields.get(key) ?? this.alias(key, keys, shape);
      if (field === undefined) {
        this.unknownKey(given, key, shape, object);
        hasUnknownKeys = true;
      } else if (value !== null && value !== undefined) {
        const checked = this.member(key, value, field.shape);
        if (typeof value !== "number" && typeof value !== "bigint") object[field.name] = checked;
        else put(object, field.name, checked, field.shape.type !== "integer" && isWholeFloat(given, key));
      }
    }
    if (hasUnknownKeys) keepKeyOrder(object, keys);
    for (const name of shape.required) {
      if (object[name] === undefined) this.report("missing-field", "this field is required", name);
    }
    return object;
  }

  report(code: Code, message: string, ...steps: Path): void {
    this.faults.push(new Fault(code, message, [...this.path, ...steps]));
  }

  /** form.keys */
  private alias(key: string, keys: string[], shape: ObjectShape) {
    const field = this.source === "memory" ? undefined : shape.aliases.get(key);
    if (field && keys.includes(field.name)) {
      const later = keys.indexOf(key) > keys.indexOf(field.name) ? key : field.name;
      this.report("duplicate-key", `${key} and ${field.name} are one field; keep one`, later);
    }
    return field;
  }

  /**
   * record.unknown and write.reserved. Another spelling of a field is refused in reading too, since
   * a reader of the tolerated level would take it for that field.
   */
  private unknownKey(given: PlainObject, key: string, shape: ObjectShape, object: PlainObject): void {
    const value = given[key];
    if (value === undefined) return;
    if (shape === GOLDEN && key === "scenario" && value === null && this.source !== "memory") return;
    const folded = fold(key);
    const name = shape === GOLDEN && folded === "scenario" && value !== "" ? folded : shape.spellings.get(folded);
    if (name !== undefined) this.report("reserved-key", `this key would be taken for ${name}; rename it`, key);
    put(object, key, value, isWholeFloat(given, key));
  }

  private member(key: Key, value: unknown, shape: Shape): unknown {
    if (shape.type === "text" && typeof value === "string") return value;
    this.path.push(key);
    const checked = this.value(value, shape);
    this.path.pop();
    return checked;
  }

  private value(value: unknown, shape: Shape): unknown {
    switch (shape.type) {
      case "any":
        return value;
      case "text":
        return typeof value === "string" ? value : this.wrongType(value, "text");
      case "boolean":
        return typeof value === "boolean" ? value : this.wrongType(value, "true or false");
      case "word":
        return this.word(value, shape.words);
      case "number":
      case "integer":
        return this.number(value, shape);
      case "list":
        return typeof value === "string" ? this.listInText(value, shape) : this.list(value, shape);
      case "one-or-list":
        return this.value(value, isArray(value) ? shape.list : shape.one);
      case "map":
        return this.map(value, shape.values);
      case "chunk":
        return this.chunk(value, shape.object);
      case "object":
        return isObject(value) ? this.object(value, shape) : this.wrongType(value, "an object");
    }
  }

  private word(value: unknown, words: string[]): unknown {
    if (typeof value !== "string") return this.wrongType(value, "text");
    if (!words.includes(value)) this.report("invalid-value", `expected one of ${words.join(", ")}`);
    return value;
  }

  private number(value: unknown, shape: NumberShape): unknown {
    const { type, minimum = -Infinity, maximum = Infinity, exclusiveMinimum = -Infinity } = shape;
    const isNumber = type === "integer" ? Number.isInteger(value) : typeof value === "number";
    if (!isNumber && typeof value !== "bigint") return this.wrongType(value, type === "integer" ? "an integer" : "a number");
    const number = value as number | bigint;
    if (number < minimum) this.report("invalid-value", `expected at least ${minimum}`);
    if (number > maximum) this.report("invalid-value", `expected at most ${maximum}`);
    if (number <= exclusiveMinimum) this.report("invalid-value", `expected more than ${exclusiveMinimum}`);
    return type === "integer" ? Number(number) + 0 : number; // Adding 0 turns -0 into 0.
  }

  private list(value: unknown, shape: ListShape): unknown {
    if (!isArray(value)) return this.wrongType(value, "an array");
    if (shape.length !== undefined && value.length !== shape.length) {
      this.report("invalid-value", `expected exactly ${shape.length} items`);
    }
    return value.map((item, index) => this.member(index, item, shape.items));
  }

  private listInText(text: string, shape: ListShape): unknown {
    if (this.source === "memory" || !shape.textForm) return this.wrongType(text, "an array");
    try {
      const { value, duplicates } = readList(text, shape, this.path.length + 1, this.source !== "json");
      for (const { code, message, path } of duplicates) this.report(code, message, ...path);
      return this.list(value, shape);
    } catch (error) {
      const { code, message } = asFault(error);
      this.report(code, message);
      return text;
    }
  }

  private map(value: unknown, values: Shape | undefined): unknown {
    if (!isObject(value)) return this.wrongType(value, "an object");
    if (!values) return value;
    for (const key of Object.keys(value)) if (value[key] !== undefined) this.member(key, value[key], values);
    return value;
  }

  /** fields.chunk, form.marker and write.chunk */
  private chunk(value: unknown, shape: ObjectShape): unknown {
    if (typeof value === "string") {
      const marker = readMarker(value);
      if (!marker) return value;
      return this.source === "memory" ? { context: value } : marker;
    }
    if (!isObject(value)) return this.wrongType(value, "text or an object");
    const chunk = this.object(value, shape);
    const { context } = chunk;
    return typeof context === "string" && Object.keys(chunk).length === 1 && !readMarker(context) ? context : chunk;
  }

  private wrongType(value: unknown, expected: string): unknown {
    this.report("wrong-type", `expected ${expected}, not ${describeType(value)}`);
    return value;
  }
}

/** write.canonical: the fields, and then the unknown keys. */
function inCanonicalOrder(keys: string[], { fields }: ObjectShape): string[] {
  return [...[...fields.keys()].filter((name) => keys.includes(name)), ...keys.filter((key) => !fields.has(key))];
}

export function describeType(value: unknown): string {
  if (typeof value === "string") return "text";
  if (typeof value === "bigint") return "a number";
  if (typeof value === "object" && value !== null) return isArray(value) ? "an array" : "an object";
  return String(value);
}
