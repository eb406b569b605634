// Canonical records to rows of cells (write.columns, write.empty).

import { writeList } from "../forms.js";
import { formatMember } from "../json/format.js";
import { checkColumns } from "../limits.js";
import { isWhitespace } from "../lines.js";
import { fold } from "../names.js";
import { Fault } from "../problems.js";
import { isFieldOfEitherKind } from "../records.js";
import { ANY, TEXT, TEXTS, type ObjectShape, type Shape } from "../shape.js";
import { has, keysOf, type PlainObject } from "../values.js";
import { EMPTY_FIELDS, JSON_SUFFIX } from "./table-reader.js";

interface Column {
  key: string;
  title: string;
  shape: Shape;
}

/** The header, and then a row for each record. */
export function writeTable(records: PlainObject[], shape: ObjectShape): string[][] {
  if (!records.length) return [["input"]];
  const columns = columnsOf(records, shape);
  const header = [...columns.map((column) => column.title), EMPTY_FIELDS];
  const rows = records.map((record) => writeRow(record, columns));
  if (rows.every((row) => row.at(-1) === "")) for (const row of [header, ...rows]) row.pop();
  checkColumns(header.length);
  return [header, ...rows];
}

function columnsOf(records: PlainObject[], { fields }: ObjectShape): Column[] {
  const holdsText = new Map<string, boolean>();
  for (const record of records) {
    for (const key of keysOf(record)) holdsText.set(key, (holdsText.get(key) ?? true) && typeof record[key] === "string");
  }
  checkColumns(holdsText.size);
  const known = [...fields.values()].filter(({ name }) => holdsText.has(name));
  const unknown = [...holdsText].filter(([key]) => !fields.has(key));
  const [reserved] = unknown.find(([key]) => fold(key) === fold(EMPTY_FIELDS)) ?? [];
  if (reserved) {
    const path = [records.findIndex((record) => has(record, reserved)), reserved];
    throw new Fault("reserved-key", "a table keeps this column name for itself; rename the key, or use JSONL", path);
  }
  return [
    ...known.map(({ name, shape }) => ({ key: name, title: name, shape })),
    ...unknown.map(([key, isText]) => unknownColumn(key, isText)),
  ];
}

function unknownColumn(key: string, holdsText: boolean): Column {
  const looksSpaced = key.startsWith(" ") && isFieldOfEitherKind(key);
  const isPlain = holdsText && !looksSpaced && !key.endsWith(JSON_SUFFIX) && !isWhitespace(key);
  return isPlain ? { key, title: key, shape: TEXT } : { key, title: key + JSON_SUFFIX, shape: ANY };
}

function writeRow(record: PlainObject, columns: Column[]): string[] {
  const cells = columns.map((column) => (has(record, column.key) ? writeCell(record, column) : undefined));
  const empty = columns.filter((_, index) => cells[index] === "").map(({ key }) => key);
  return [...cells.map((cell) => cell ?? ""), empty.length ? writeList(empty, TEXTS) : ""];
}

function writeCell(record: PlainObject, { key, shape }: Column): string {
  if (shape.type === "text") return record[key] as string;
  if (shape.type !== "list") return formatMember(record, key);
  const items = record[key] as unknown[];
  if (!items.length) return "";
  return shape.textForm === "joined" ? writeList(items, shape) : formatMember(record, key);
}
