// What a field may hold (SPEC section 2). The fields themselves are in generated/shapes.ts.

import { fold, isNear, remembered } from "./names.js";

export type Shape =
  | { type: "text" | "boolean" | "any" }
  | { type: "word"; words: string[] }
  | { type: "map"; values?: Shape }
  | { type: "one-or-list"; one: Shape; list: Shape }
  | { type: "chunk"; object: ObjectShape }
  | NumberShape
  | ListShape
  | ObjectShape;

export interface NumberShape {
  type: "number" | "integer";
  minimum?: number;
  maximum?: number;
  exclusiveMinimum?: number;
}

export interface ListShape {
  type: "list";
  items: Shape;
  length?: number;
  /** How text in place of the list is read (SPEC section 3). */
  textForm?: "joined" | "json";
}

export interface Field {
  name: string;
  shape: Shape;
}

export interface ObjectShape {
  type: "object";
  /** In canonical order. */
  fields: Map<string, Field>;
  required: string[];
  /** The field that each key of form.keys stands for. */
  aliases: Map<string, Field>;
  /** Each field, by its folded name and its folded aliases. */
  spellings: Map<string, Field>;
  /** The fields that a key may be a slip for. */
  nearNames: (key: string) => string[];
}

export const TEXT: Shape = { type: "text" };
export const TEXTS: ListShape = { type: "list", items: TEXT, textForm: "joined" };
export const ANY: Shape = { type: "any" };

const NOUNS = {
  text: "text",
  boolean: "true or false",
  any: "a JSON value",
  number: "a number",
  integer: "a whole number",
  list: "an array",
  map: "an object",
  object: "an object",
  chunk: "text or an object with a context",
};

/** What a message says is expected. */
export function nounOf(shape: Shape): string {
  if (shape.type === "one-or-list") return `${nounOf(shape.one)} or an array`;
  if (shape.type !== "word") return NOUNS[shape.type];
  return shape.words.map((word) => `"${word}"`).join(" or ");
}

export function objectShape(
  shapes: Record<string, Shape>,
  required: string[],
  aliasNames: Record<string, string>,
): ObjectShape {
  const fields = new Map(Object.entries(shapes).map(([name, shape]) => [name, { name, shape }]));
  const aliases = new Map(Object.entries(aliasNames).map(([key, name]) => [key, fields.get(name) as Field]));
  const spellings = new Map([...fields, ...aliases].map(([key, field]) => [fold(key), field]));
  const nearNames = remembered((key) => [...fields.keys()].filter((name) => isNear(key, name)));
  return { type: "object", fields, required, aliases, spellings, nearNames };
}
