// Reads and writes whole files (SPEC sections 4 and 6). Both functions throw a Problem.

import { isUtf8 } from "node:buffer";
import { formatCsvRow, parseCsv } from "./csv.js";
import { formatJson, parseJson } from "./json.js";
import { LINE_END, isWhitespace } from "./lines.js";
import { Problem, attempt, checkSize, throwFirst } from "./problems.js";
import { Dataset } from "./records.js";
import { readHeader, readRow, writeTable } from "./table.js";
import { checkWritable } from "./writable.js";

export { Problem };

const FORMATS = new Map([
  ["json", { read: readJson, write: writeJson }],
  ["jsonl", { read: readJsonl, write: ({ records }) => asLines(records.map((record) => formatJson(record))) }],
  ["csv", { read: readCsv, write: (dataset) => asLines(writeTable(dataset).map(formatCsvRow)) }],
]);

/** The canonical records of a file, given as a Buffer. */
export function read(bytes, format) {
  const dataset = new Dataset({ fromFile: true, joinsLists: format !== "json" });
  const codec = codecOf(format);
  // Reading goes on past bad bytes, since an earlier line may have a problem too.
  attempt(dataset.problems, () => checkEncoding(bytes));
  attempt(dataset.problems, () => codec.read(new TextDecoder().decode(bytes), dataset));
  throwFirst(dataset.problems);
  return dataset.records;
}

/** The text of the file that holds `records`. */
export function write(records, format) {
  const dataset = new Dataset({ fromFile: false });
  for (const record of records) {
    checkWritable(record);
    dataset.add(record);
    throwFirst(dataset.problems);
  }
  return codecOf(format).write(dataset);
}

function codecOf(format) {
  if (!FORMATS.has(format)) throw new Problem("unknown-format", undefined, `${format} is not json, jsonl or csv`);
  return FORMATS.get(format);
}

function checkEncoding(bytes) {
  if (isUtf8(bytes)) return;
  const lines = bytes.toString("latin1").split(LINE_END);
  const index = lines.findIndex((line) => !isUtf8(Buffer.from(line, "latin1")));
  throw new Problem("invalid-encoding", index + 1, "the file is not UTF-8");
}

function readJson(text, dataset) {
  const { problems } = dataset;
  const start = text.slice(0, text.search(/[^ \t\r\n]|$/));
  const isArray = text[start.length] === "[";
  parseJson(text, { problems, depth: 0, onRecord: isArray ? dataset.add.bind(dataset) : undefined });
  if (!isArray) throw new Problem("wrong-type", start.split(LINE_END).length, "a JSON file is an array of records");
}

function readJsonl(text, dataset) {
  const { problems } = dataset;
  text.split(LINE_END).forEach((json, index) => {
    const line = index + 1;
    if (!isWhitespace(json)) dataset.add(parseJson(json, { problems, depth: 1, line }), line);
  });
}

function readCsv(text, dataset) {
  const { problems } = dataset;
  let header;
  parseCsv(text, (cells, line) => {
    if (cells.every((cell) => cell === "")) return;
    if (header) dataset.add(readRow(cells, header, { problems, line }), line);
    else header = readHeader(cells, line);
  });
}

function writeJson({ records }) {
  const margin = "\n  ";
  const items = records.map((record) => margin + sized(formatJson(record, margin)));
  return items.length ? `[${items.join(",")}\n]\n` : "[]\n";
}

const asLines = (lines) => lines.map((line) => `${sized(line)}\n`).join("");

function sized(recordText) {
  checkSize(recordText);
  return recordText;
}
