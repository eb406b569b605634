// Rows of cells to records (SPEC section 5).

import { readList } from "../forms.js";
import type { Parsed } from "../json/exact.js";
import { parseJson } from "../json/parse.js";
import { MAX_INTEGER_LENGTH, checkColumns } from "../limits.js";
import { isWhitespace } from "../lines.js";
import { isFloatSpelling, numberAt } from "../numbers.js";
import { Fault, asFault } from "../problems.js";
import { SHAPES, kindOf } from "../records.js";
import { ANY, TEXT, TEXTS, fold, type Shape } from "../shape.js";
import { isWholeFloat, keepKeyOrder, put, type PlainObject } from "../values.js";

export const EMPTY_FIELDS = "empty_fields";
export const JSON_SUFFIX = ":json";
const CELL_DEPTH = 2;

interface Column {
  index: number;
  isJson: boolean;
}

export interface Header {
  width: number;
  columns: Map<string, Column>;
  unnamed: number[];
  emptyFields: number;
}

interface Row {
  cells: string[];
  hasQuoteAfterSpace: boolean;
}

export function readHeader(titles: string[]): Header {
  checkColumns(titles.length);
  const header: Header = { width: titles.length, columns: new Map(), unnamed: [], emptyFields: titles.indexOf(EMPTY_FIELDS) };
  titles.forEach((title, index) => {
    const isJson = title.endsWith(JSON_SUFFIX);
    const key = isJson ? title.slice(0, -JSON_SUFFIX.length) : title;
    if (index === header.emptyFields) return;
    if (isWhitespace(title)) header.unnamed.push(index);
    else if (header.columns.has(key) || title === EMPTY_FIELDS) throw new Fault("duplicate-column", "two columns have this key", [key]);
    else if (!isJson) header.columns.set(checkedTableKey(key), { index, isJson });
    else header.columns.set(key, { index, isJson });
  });
  if (!header.columns.has("input") && !header.columns.has("scenario")) {
    throw new Fault("missing-field", "the header has neither input nor scenario");
  }
  return header;
}

/** write.reserved */
export function checkedTableKey(key: string): string {
  if (fold(key) !== fold(EMPTY_FIELDS)) return key;
  throw new Fault("reserved-key", `this key would be taken for ${EMPTY_FIELDS}; rename it`, [key]);
}

export function readRow(row: Row, header: Header): Parsed {
  checkCells(row, header);
  const { cells } = row;
  const empty = new Set(readList(cells[header.emptyFields] ?? "", TEXTS, CELL_DEPTH, true).value as string[]);
  const { fields } = SHAPES[kindOf(scenarioOf(cells, header))];
  const record: PlainObject = {};
  const duplicates: Fault[] = [];
  for (const [key, { index, isJson }] of header.columns) {
    const shape = isJson ? ANY : (fields.get(key)?.shape ?? TEXT);
    const cell = cells[index];
    if (cell) {
      const parsed = readCell(cell, key, shape);
      put(record, key, parsed.value, isWholeFloat(parsed, "value"));
      for (const { code, message, path } of parsed.duplicates) duplicates.push(new Fault(code, message, [key, ...path]));
    } else if (empty.has(key) && shape.type === "text") put(record, key, "");
    else if (empty.has(key) && shape.type === "list") put(record, key, []);
  }
  keepKeyOrder(record, [...header.columns.keys()]);
  return { value: record, duplicates };
}

/** The last two checks refuse what only the tolerated level can tell from damage. */
function checkCells({ cells, hasQuoteAfterSpace }: Row, { width, unnamed }: Header): void {
  if (cells.length > width || unnamed.some((index) => cells[index])) {
    throw new Fault("extra-cell", "a cell lies under no column name; quote any cell that holds a comma");
  }
  if (cells.length < width) throw new Fault("ambiguous", "this row is short: it may be cut off, or lack its last commas");
  if (hasQuoteAfterSpace) throw new Fault("ambiguous", "a quote after a space may be text, or open a quoted cell");
}

function scenarioOf(cells: string[], { columns }: Header): unknown {
  const column = columns.get("scenario");
  const cell = column && cells[column.index];
  return cell && readCell(cell, "scenario", column.isJson ? ANY : TEXT).value;
}

/** Text is left as it is where the rules for fields will read it, or refuse it. */
function readCell(cell: string, key: string, shape: Shape): Parsed {
  const isNumeric = shape.type === "number" || shape.type === "integer";
  const isText = shape.type === "text" || (shape.type === "list" && shape.textForm === "joined");
  if (isText || (isNumeric && !isNumber(cell))) return { value: cell, duplicates: [] };
  try {
    const parsed = parseJson(cell, CELL_DEPTH);
    if (shape !== ANY && typeof parsed.value === "string") throw new Fault("wrong-type", "expected an array or object, not text");
    return parsed;
  } catch (error) {
    const { code, message, path } = asFault(error);
    throw new Fault(code, message, [key, ...path]);
  }
}

/** table.number */
function isNumber(cell: string): boolean {
  if (numberAt(cell, 0) !== cell) return false;
  return isFloatSpelling(cell) ? Number.isFinite(Number(cell)) : cell.length <= MAX_INTEGER_LENGTH;
}
