// Rows of cells to records and back (SPEC section 5, write.columns, write.empty).

import { readList, writeList } from "./forms.js";
import { formatJson, isText, parseJson, parseNumber } from "./json.js";
import { isWhitespace } from "./lines.js";
import { MAX_COLUMNS, Problem } from "./problems.js";
import { MULTI_TURN, SINGLE_TURN, TEXTS, kindOf } from "./schema.js";
import { checkNotSpelling, isSpelling } from "./writable.js";

const EMPTY_FIELDS = "empty_fields";
const JSON_SUFFIX = ":json";
const JSON_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/;
const TEXT = { type: "string" };
const ANY = { type: "any" };

function checkWidth(header, line) {
  if (header.length > MAX_COLUMNS) throw new Problem("too-large", line, `more than ${MAX_COLUMNS} columns`);
}

/** Returns the titles, the columns by key, and the index of `empty_fields`. */
export function readHeader(cells, line) {
  checkWidth(cells, line);
  const emptyFields = cells.indexOf(EMPTY_FIELDS);
  const columns = new Map();
  cells.forEach((title, index) => {
    if (index === emptyFields || isWhitespace(title)) return;
    const isJson = title.endsWith(JSON_SUFFIX);
    const key = isJson ? title.slice(0, -JSON_SUFFIX.length) : title;
    if (columns.has(key) || title === EMPTY_FIELDS) throw new Problem("duplicate-column", line, `${key} occurs twice`);
    columns.set(key, { index, isJson });
  });
  if (!columns.has("input") && !columns.has("scenario")) {
    throw new Problem("missing-field", line, "the header has neither input nor scenario");
  }
  return { titles: cells, columns, emptyFields };
}

export function readRow(cells, { titles, columns, emptyFields }, { problems, line }) {
  if (cells.length > titles.length || cells.some((cell, index) => cell !== "" && isWhitespace(titles[index]))) {
    throw new Problem("extra-cell", line, "a cell lies under no column name");
  }
  const place = { problems, line, depth: 2, joinsLists: true };
  const empty = new Set(readList(cells[emptyFields] ?? "", TEXTS, place));
  function read(key, shape = TEXT) {
    const { index, isJson } = columns.get(key) ?? {};
    if (cells[index]) return readCell(cells[index], isJson ? ANY : shape, place);
    return empty.has(key) && !isJson ? emptyValue(shape) : undefined;
  }
  const { fields } = kindOf(new Map([["scenario", read("scenario")]]));
  const entries = Array.from(columns.keys(), (key) => [key, read(key, fields.get(key))]);
  return new Map(entries.filter(([, value]) => value !== undefined));
}

const emptyValue = ({ type }) => ({ string: "", array: [] })[type];

/** Text is left as it is where the record's own rules will read it, or reject it. */
function readCell(cell, shape, place) {
  if (shape.type === "string" || shape.textForm === "joined") return cell;
  if (shape.type === "number" || shape.type === "integer") return JSON_NUMBER.test(cell) ? parseNumber(cell) : cell;
  const value = parseJson(cell, place);
  if (shape !== ANY && typeof value === "string") throw new Problem("wrong-type", place.line, "a JSON string in a cell");
  return value;
}

/** Returns the header and then a row for each record. */
export function writeTable({ records, kind }) {
  if (!records.length) return [["input"]];
  const columns = columnsOf(records, kind);
  const rows = records.map((record) => writeRow(record, columns));
  const table = [[...columns.map((column) => column.title), EMPTY_FIELDS], ...rows];
  if (rows.every((row) => row.at(-1) === "")) table.forEach((row) => row.pop());
  checkWidth(table[0]);
  return table;
}

function columnsOf(records, { fields }) {
  const keys = new Set(records.flatMap((record) => [...record.keys()]));
  const known = [...fields].filter(([key]) => keys.has(key)).map(([key, shape]) => ({ key, title: key, shape }));
  return [...known, ...[...keys].filter((key) => !fields.has(key)).map((key) => unknownColumn(key, records))];
}

function unknownColumn(key, records) {
  checkNotSpelling(key, [EMPTY_FIELDS]);
  const holdsText = records.every((record) => !record.has(key) || isText(record.get(key)));
  const looksSpaced = key.startsWith(" ") && isSpelling(key, [...SINGLE_TURN.fields.keys(), ...MULTI_TURN.fields.keys()]);
  const isPlain = holdsText && !looksSpaced && !key.endsWith(JSON_SUFFIX) && !isWhitespace(key);
  return isPlain ? { key, title: key, shape: TEXT } : { key, title: key + JSON_SUFFIX, shape: ANY };
}

function writeRow(record, columns) {
  const cells = columns.map(({ key, shape }) => (record.has(key) ? writeCell(record.get(key), shape) : ""));
  const empty = columns.filter(({ key }, index) => record.has(key) && cells[index] === "").map(({ key }) => key);
  return [...cells, writeCell(empty, TEXTS)];
}

function writeCell(value, shape) {
  if (shape.type === "string") return value;
  if (shape.type === "array" && !value.length) return "";
  return shape.textForm === "joined" ? writeList(value, shape) : formatJson(value);
}
