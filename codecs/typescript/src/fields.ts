// Checks a value against its shape, and gives its canonical form (SPEC sections 1 to 3, and 8).

import { readText } from "./cells.js";
import { looksLikeMarker, readMarker } from "./forms.js";
import { CONVERSATIONAL_GOLDEN, GOLDEN, TOOL_CALL } from "./generated/shapes.js";
import type { Parsed } from "./json/exact.js";
import { locator } from "./json/parse.js";
import { fold, foldKey, isNear } from "./names.js";
import { numberAt } from "./numbers.js";
import { asFault, show, showAll, type Code, type Finding, type Path } from "./problems.js";
import { nounOf, type Field, type ListShape, type NumberShape, type ObjectShape, type Shape } from "./shape.js";
import {
  get,
  isArray,
  isNumber,
  isObject,
  isWholeFloat,
  keepKeyOrder,
  keysOf,
  put,
  type Key,
  type PlainObject,
} from "./values.js";

/** Where values come from. Only a file may have other forms than the canonical: not what is about to be written. */
export type Source = "json" | "jsonl" | "csv" | "tsv" | "memory";

/** A record as its format gives it. In a table's row, every value is text unless it is in `jsonCells`. */
export interface ParsedRecord extends Parsed {
  row?: { separator: string; headerLine: number; jsonCells: Map<Key, Parsed> };
}

/** It changes nothing that is in the user's memory. A value with an error is returned as it is. */
export class FieldChecker {
  findings: Finding[] = [];
  private readonly path: Path = [];
  /** What holds the value in hand, and how many steps of the path lead to it. */
  private origin: ParsedRecord = { value: undefined, findings: [] };
  private stepsToOrigin = 0;
  private readonly isFile: boolean;

  constructor(private readonly source: Source) {
    this.isFile = source !== "memory";
  }

  /** Begins a record. */
  start(parsed: ParsedRecord): void {
    this.findings = parsed.findings.length ? [...parsed.findings] : [];
    this.origin = parsed;
  }

  object(given: PlainObject, shape: ObjectShape): PlainObject {
    const object: PlainObject = {};
    const keys = this.source === "memory" ? inCanonicalOrder(keysOf(given), shape) : keysOf(given);
    let hasOtherKeys = false;
    for (const key of keys) {
      const value = given[key];
      const field = shape.fields.get(key) ?? this.spelledField(key, shape);
      hasOtherKeys ||= field?.name !== key;
      if (field === undefined) this.unknownKey(given, key, shape, object);
      else if (typeof value === "string" && field.shape.type === "text") object[field.name] = value;
      else if (value !== null && value !== undefined) {
        this.path.push(key);
        if (typeof value === "string" && this.isFile) this.fieldInText(given, key, field, object);
        else this.field(given, key, field, object);
        this.path.pop();
      }
    }
    if (hasOtherKeys) keepKeyOrder(object, keys);
    if (hasOtherKeys && this.isFile) this.checkNames(keys, shape, object);
    for (const name of shape.required) if (object[name] === undefined) this.missing(name, keys);
    return object;
  }

  report(code: Code, message: string, ...steps: Path): void {
    this.findings.push({ code, message, path: [...this.path, ...steps] });
  }

  /** form.keys and tolerate.spelling */
  private spelledField(key: string, shape: ObjectShape): Field | undefined {
    const field = this.isFile ? shape.spellings.get(foldKey(key)) : undefined;
    if (field && !shape.aliases.has(key)) this.report("spelling", `is read as ${field.name}`, key);
    return field;
  }

  /** record.unknown, record.other-kind and write.reserved */
  private unknownKey(given: PlainObject, key: string, shape: ObjectShape, object: PlainObject): void {
    const value = given[key];
    if (value === undefined) return;
    const isScenario = shape === GOLDEN && foldKey(key) === "scenario" && value !== "";
    if (isScenario && value === null && (this.isFile || key === "scenario")) {
      if (key !== "scenario") this.report("spelling", "is read as scenario", key);
      return;
    }
    const name = isScenario ? "scenario" : shape.spellings.get(foldKey(key))?.name;
    if (name) {
      this.report("reserved-key", `this unknown key would read back as ${name}; set that field, or rename the key`, key);
    }
    put(object, key, value, isWholeFloat(given, key));
  }

  /** tolerate.two-spellings and warn.near-miss */
  private checkNames(keys: string[], shape: ObjectShape, object: PlainObject): void {
    const firstKeys = new Map<Field, string>();
    for (const key of keys) {
      const field = shape.spellings.get(foldKey(key));
      const first = field && firstKeys.get(field);
      if (first) this.report("duplicate-key", `${showAll([first, key])} name the same field; keep one`, key);
      else if (field) firstKeys.set(field, key);
      else if (!isOfOtherKind(key, shape)) {
        const meant = shape.nearNames(key).find((name) => object[name] === undefined && !shape.required.includes(name));
        if (meant) this.report("near-miss", `is kept as an unknown key; rename it if you meant ${meant}`, key);
      }
    }
  }

  private missing(name: string, keys: string[]): void {
    let message = missingMessage(name, keys);
    if (keys.some((key) => foldKey(key) === name)) message = `${name} is required, and this record has none; add it`;
    if (this.origin.row && !this.path.length) {
      message = `${name} is required, but its cell is blank; fill it in or delete the row`;
    }
    this.report("missing-field", message, name);
  }

  private field(container: object, key: Key, { name, shape }: Field, object: PlainObject): void {
    const checked = this.value(container, key, shape);
    if (!isNumber(checked)) object[name] = checked;
    else put(object, name, checked, (shape.type === "number" || shape.type === "any") && isWholeFloat(container, key));
  }

  /** A field whose value is text, though its type is not. */
  private fieldInText(given: PlainObject, key: string, field: Field, object: PlainObject): void {
    const { origin, stepsToOrigin, path } = this;
    const separator = path.length === 1 && !origin.row?.jsonCells.has(key) ? origin.row?.separator : undefined;
    let held: Parsed | undefined;
    try {
      held = readText(given[key] as string, field.shape, {
        depth: path.length + 1,
        joinsLists: this.source !== "json",
        separator,
      });
    } catch (error) {
      const { code, message } = asFault(error);
      this.report(code, message);
      return;
    }
    if (!held) {
      this.field(given, key, field, object);
      return;
    }
    for (const { code, message, path = [] } of held.findings) this.report(code, message, ...path);
    [this.origin, this.stepsToOrigin] = [held, path.length];
    if (held.value !== null) this.field(held, "value", field, object);
    [this.origin, this.stepsToOrigin] = [origin, stepsToOrigin];
  }

  private member(container: object, key: Key, shape: Shape): unknown {
    this.path.push(key);
    const checked = this.value(container, key, shape);
    this.path.pop();
    return checked;
  }

  /** A value is given by its container, which knows 1.0 from 1. */
  private value(container: object, key: Key, shape: Shape): unknown {
    const value = get(container, key);
    switch (shape.type) {
      case "any":
        return value;
      case "text":
        return typeof value === "string" ? value : this.numberAsText(container, key, shape);
      case "boolean":
        return typeof value === "boolean" ? value : this.wrongType(value, shape);
      case "word":
        return this.word(value, shape);
      case "number":
      case "integer":
        return this.number(value, shape);
      case "list":
        return this.list(value, shape);
      case "one-or-list":
        if (isArray(value)) return this.value(container, key, shape.list);
        return typeof value === "string" || isNumber(value)
          ? this.value(container, key, shape.one)
          : this.wrongType(value, shape);
      case "map":
        return isObject(value) ? this.map(value, shape.values) : this.wrongType(value, shape);
      case "chunk":
        if (typeof value === "string") return this.chunkInText(value);
        return isObject(value) ? this.chunk(value, shape.object) : this.numberAsText(container, key, shape);
      case "object":
        return isObject(value) ? this.object(value, shape) : this.bareTool(value, shape);
    }
  }

  /** tolerate.number-as-text */
  private numberAsText(container: object, key: Key, shape: Shape): unknown {
    const value = get(container, key);
    if (!isNumber(value) || !this.isFile) return this.wrongType(value, shape);
    const isInteger = typeof value === "bigint" || (Number.isSafeInteger(value) && !isWholeFloat(container, key));
    const text = isInteger ? String(value) : this.floatAsSpelled();
    this.report("number-as-text", `a number is read as the text ${show(text)}; put it in quotes`);
    return text;
  }

  /** JSON.parse keeps no spelling, so it is looked up in the text. */
  private floatAsSpelled(): string | undefined {
    const path = this.path.slice(this.stepsToOrigin);
    const parsed = this.origin.row?.jsonCells.get(path.shift() ?? "") ?? this.origin;
    const text = parsed.text ?? "";
    return numberAt(text, (parsed.offsetOf ??= locator(text))(path));
  }

  /** tolerate.tool-names */
  private bareTool(value: unknown, shape: ObjectShape): unknown {
    if (typeof value !== "string" || shape !== TOOL_CALL || !this.isFile) return this.wrongType(value, shape);
    this.report("bare-tool", 'a bare name is read as a tool call; write {"name": ...}');
    return { name: value };
  }

  private word(value: unknown, shape: Shape & { words: string[] }): unknown {
    if (typeof value !== "string") return this.wrongType(value, shape);
    if (shape.words.includes(value)) return value;
    const word = this.isFile ? shape.words.find((word) => fold(word) === fold(value)) : undefined;
    if (word) this.report("spelling", `${show(value)} is read as ${show(word)}`);
    else this.report("invalid-value", `expected ${nounOf(shape)}, found ${show(value)}`);
    return word ?? value;
  }

  private number(number: unknown, shape: NumberShape): unknown {
    const { type, minimum = -Infinity, maximum = Infinity, exclusiveMinimum = -Infinity } = shape;
    if (!isNumber(number)) return this.wrongType(number, shape);
    if (type === "integer" && typeof number === "number" && !Number.isInteger(number)) return this.wrongType(number, shape);
    if (number < minimum || number > maximum || number <= exclusiveMinimum) {
      const range = shape.exclusiveMinimum === undefined ? `from ${minimum} to ${maximum}` : `above ${exclusiveMinimum}`;
      this.report("invalid-value", `expected ${nounOf(shape)} ${range}, found ${show(number)}`);
    }
    return type === "integer" ? Number(number) + 0 : number; // Adding 0 turns -0 into 0.
  }

  private list(value: unknown, shape: ListShape): unknown {
    if (!isArray(value)) return this.wrongType(value, shape);
    if (shape.length !== undefined && value.length !== shape.length) {
      this.report("invalid-value", `expected exactly ${shape.length} items`);
    }
    return value.map((_, index) => this.member(value, index, shape.items));
  }

  private map(value: PlainObject, values: Shape | undefined): unknown {
    if (!values) return value;
    for (const key of Object.keys(value)) {
      if (value[key] === undefined) continue;
      const checked = this.member(value, key, values);
      if (this.isFile) put(value, key, checked);
    }
    return value;
  }

  /** form.marker, write.chunk and warn.broken-marker */
  private chunkInText(text: string): unknown {
    const marker = readMarker(text);
    if (marker) return this.isFile ? marker : { context: text };
    if (this.isFile && looksLikeMarker(text)) {
      const form = "a marker is deepeval_source=S,deepeval_context=C, with no spaces";
      this.report("broken-marker", `this is read as plain text, not as a chunk with a source; ${form}`);
    }
    return text;
  }

  /** fields.chunk and write.chunk */
  private chunk(value: PlainObject, shape: ObjectShape): unknown {
    const chunk = this.object(value, shape);
    const { context } = chunk;
    return typeof context === "string" && Object.keys(chunk).length === 1 && !readMarker(context) ? context : chunk;
  }

  private wrongType(value: unknown, shape: Shape): unknown {
    this.report("wrong-type", `expected ${nounOf(shape)}, found ${show(value)}`);
    return value;
  }
}

/** write.canonical: the fields, and then the unknown keys. */
function inCanonicalOrder(keys: string[], { fields }: ObjectShape): string[] {
  return [...[...fields.keys()].filter((name) => keys.includes(name)), ...keys.filter((key) => !fields.has(key))];
}

function isOfOtherKind(key: string, shape: ObjectShape): boolean {
  const other = shape === GOLDEN ? CONVERSATIONAL_GOLDEN : GOLDEN;
  return (shape === GOLDEN || shape === CONVERSATIONAL_GOLDEN) && other.spellings.has(foldKey(key));
}

export function missingMessage(name: string, keys: string[]): string {
  const slip = keys.find((key) => isNear(key, name));
  const message = keys.length ? `${name} is required, but the keys here are ${showAll(keys)}` : `${name} is required`;
  return slip ? `${message}; is ${show(slip)} a misspelling?` : message;
}
