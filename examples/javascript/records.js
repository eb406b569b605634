// Turns values into checked, canonical records (SPEC sections 1 to 3).

import { readList, readMarker, simplifyChunk } from "./forms.js";
import { isText } from "./json.js";
import { lineOf, put } from "./lines.js";
import { Problem, attempt } from "./problems.js";
import { MULTI_TURN, SINGLE_TURN, kindOf } from "./schema.js";
import { schemaProblems } from "./validate.js";
import { checkUnknownKey } from "./writable.js";

export class Dataset {
  records = [];
  problems = [];
  kind;

  /** DeepEval's forms hold in files. Values that are about to be written have none. */
  constructor({ fromFile, joinsLists = false }) {
    this.fromFile = fromFile;
    this.joinsLists = joinsLists;
  }

  add(value, line) {
    const { problems, fromFile, joinsLists } = this;
    if (!(value instanceof Map)) return void problems.push(new Problem("wrong-type", line, "a record is an object"));
    const kind = kindOf(value);
    if (kind === MULTI_TURN || (value.get("input") ?? null) !== null) {
      this.kind ??= kind;
      if (kind !== this.kind) problems.push(new Problem("mixed-kinds", line, "this record is of the other kind"));
    }
    const record = canonicalRecord(value, kind, { problems, fromFile, joinsLists, line, depth: 1 });
    for (const problem of schemaProblems(record, line)) problems.push(problem);
    this.records.push(record);
  }
}

function canonicalRecord(value, kind, place) {
  const record = canonicalObject(value, kind, place);
  if (kind === SINGLE_TURN) {
    if (place.fromFile && record.get("scenario") === null) record.delete("scenario");
    return record;
  }
  fillPersona(record, place);
  return canonicalObject(record, kind, { ...place, problems: [] }); // Puts what was filled in into order.
}

/** record.persona */
function fillPersona(record, { problems }) {
  const description = record.get("user_description");
  if (!record.has("persona") && isText(description)) {
    record.set("persona", new Map([["characteristics", description]]));
  }
  const persona = record.get("persona");
  if (!(persona instanceof Map)) return;
  const characteristics = persona.get("characteristics");
  if (description === undefined && isText(characteristics)) record.set("user_description", characteristics);
  else if (isText(description) && isText(characteristics) && description !== characteristics) {
    const line = lineOf(record, "user_description");
    problems.push(new Problem("persona-conflict", line, "user_description is not persona.characteristics"));
  }
}

/** A value of the wrong type passes through, for the schema to reject. */
function canonical(value, shape, place) {
  if (isText(value) && shape.textForm === "chunk") return canonicalTextChunk(value, place);
  if (isText(value) && shape.textForm) value = listFromText(value, shape, place);
  if (Array.isArray(value) && shape.items) return canonicalArray(value, shape, place);
  if (value instanceof Map && shape.fields) {
    const object = canonicalObject(value, shape, place);
    return shape.textForm === "chunk" ? simplifyChunk(object) : object;
  }
  return shape.type === "integer" && Number.isInteger(value) ? BigInt(value) : value;
}

function canonicalTextChunk(text, { fromFile }) {
  return fromFile ? readMarker(text) : simplifyChunk(new Map([["context", text]]));
}

function listFromText(text, shape, place) {
  if (place.fromFile) return attempt(place.problems, () => readList(text, shape, place)) ?? [];
  place.problems.push(new Problem("wrong-type", place.line, "text in place of an array"));
  return [];
}

function canonicalArray(items, shape, place) {
  const array = [];
  items.forEach((item, index) => {
    const itemPlace = inside(items, index, place);
    put(array, index, canonical(item, shape.items, itemPlace), itemPlace.line);
  });
  return array;
}

/** write.canonical: the fields that are present, in order, and then the unknown keys. */
function canonicalObject(source, shape, place) {
  const keys = keysByName(source, shape, place);
  const object = new Map();
  for (const [name, field] of shape.fields) {
    const value = source.get(keys.get(name)) ?? null;
    const fieldPlace = inside(source, keys.get(name), place);
    if (value !== null) put(object, name, canonical(value, field, fieldPlace), fieldPlace.line);
  }
  for (const key of keys.keys()) {
    if (shape.fields.has(key)) continue;
    if (!place.fromFile) attempt(place.problems, () => checkUnknownKey(key, source.get(key), shape));
    object.set(key, source.get(key));
  }
  return object;
}

/** form.keys: the key under which `source` has each field or unknown key. */
function keysByName(source, shape, place) {
  const keys = new Map();
  for (const key of source.keys()) {
    const name = (place.fromFile && shape.aliases.get(key)) || key;
    if (!keys.has(name)) keys.set(name, key);
    else place.problems.push(new Problem("duplicate-key", inside(source, key, place).line, `${name} occurs twice`));
  }
  return keys;
}

const inside = (container, key, place) => ({
  ...place,
  line: lineOf(container, key) ?? place.line,
  depth: place.depth + 1,
});
