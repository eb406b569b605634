// What a field may hold (SPEC section 2). The fields themselves are in generated/shapes.ts.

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
  /** The name of each field, by its folded name and its folded aliases. */
  spellings: Map<string, string>;
}

export const TEXT: Shape = { type: "text" };
export const TEXTS: ListShape = { type: "list", items: TEXT, textForm: "joined" };
export const ANY: Shape = { type: "any" };

/** What is left of a key once its spelling is set aside: ASCII case, whitespace, `_` and `-`. */
export function fold(key: string): string {
  return key.replace(/[ \t\r\n\u00a0_-]/g, "").replace(/[A-Z]/g, (letter) => letter.toLowerCase());
}

export function objectShape(
  shapes: Record<string, Shape>,
  required: string[],
  aliasNames: Record<string, string>,
): ObjectShape {
  const fields = new Map(Object.entries(shapes).map(([name, shape]) => [name, { name, shape }]));
  const aliases = new Map(Object.entries(aliasNames).map(([key, name]) => [key, fields.get(name) as Field]));
  const spellings = new Map([...fields, ...aliases].map(([key, field]) => [fold(key), field.name]));
  return { type: "object", fields, required, aliases, spellings };
}
