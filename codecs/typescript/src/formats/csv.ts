// CSV and TSV: the loop over a file's rows, and rows back to text (write.guard, write.quoting).

import { sized } from "../limits.js";
import { findHeader } from "./csv-header.js";
import { GUARDED, isBlank, type Dialect } from "./csv-rows.js";
import type { Codec, Read, Sink } from "./format.js";
import { TableReader } from "./table-reader.js";
import { writeTable } from "./table-writer.js";

const FORMULA = /^[=+\-@\t\r]/;
const PLAIN_NUMBER = /^[+-]?[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?$/;
const NEEDS_QUOTES = /[",;\t\r\n]/;

export const csv = separatedBy(",");
export const tsv = separatedBy("\t");

function separatedBy(separator: string): Codec {
  const formatRow = (cells: string[]) => `${sized(cells.map(guard).map(quote).join(separator))}\n`;
  return {
    reader: (sink) => rowReader(sink, separator),
    write: (records, shape) => writeTable(records, shape).map(formatRow).join(""),
  };
}

function rowReader(sink: Sink, usualSeparator: string): Read {
  let body: { dialect: Dialect; table: TableReader } | undefined;
  return (text, isLast) => {
    let at = 0;
    if (!body) {
      const found = findHeader(sink, text, usualSeparator, isLast);
      if (!found) return isLast ? text.length : 0;
      const { dialect, header } = found;
      body = { dialect, table: new TableReader(sink, header.cells, dialect.separator) };
      sink.line += header.lineEnds + 1;
      at = header.next;
    }
    while (at < text.length) {
      const row = body.dialect.rowAt(text, at, sink.line, isLast);
      if (!row) break;
      if (!isBlank(row) && !sink.reachesBadBytes(row.lineEnds)) body.table.add(row);
      sink.line += row.lineEnds + 1;
      at = row.next;
    }
    if (isLast) body.table.finish();
    return at;
  };
}

const guard = (cell: string) => (GUARDED.test(cell) || (FORMULA.test(cell) && !PLAIN_NUMBER.test(cell)) ? `'${cell}` : cell);

const quote = (cell: string) => (NEEDS_QUOTES.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
