// CSV text to rows of cells and back (csv.syntax, table.guard, write.guard, write.quoting).

import { sized } from "../limits.js";
import { countLineEnds } from "../lines.js";
import { Fault } from "../problems.js";
import type { Codec } from "./format.js";
import { readHeader, readRow, type Header } from "./table-reader.js";
import { writeTable } from "./table-writer.js";

const CELL_END = /[,\r\n]/g;
const GUARDED = /^'+[=+\-@\t\r]/;
const FORMULA = /^[=+\-@\t\r]/;
const PLAIN_NUMBER = /^[+-]?[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?$/;
const NEEDS_QUOTES = /[",;\t\r\n]/;
const QUOTE_AFTER_SPACE = /^ +"/;

export const csv: Codec = {
  reader(sink) {
    let header: Header | undefined;
    return (text, isLast) => {
      let at = 0;
      while (at < text.length) {
        const row = parseRow(text, at, isLast);
        if (!row) break;
        const lineEnds = countLineEnds(sized(text.slice(at, row.end)));
        if (row.cells.some((cell) => cell !== "")) {
          if (header) sink.add(readRow.bind(undefined, row, header), lineEnds);
          else header = readHeader(row.cells);
        }
        sink.line += lineEnds + 1;
        at = row.end + (text.startsWith("\r\n", row.end) ? 2 : 1);
      }
      return Math.min(at, text.length);
    };
  },

  write: (records, shape) => writeTable(records, shape).map(formatRow).join(""),
};

/** The row at `start`, and where its line ending is, unless more text is needed. */
function parseRow(text: string, start: number, isLast: boolean) {
  const cells: string[] = [];
  let hasQuoteAfterSpace = false;
  for (let at = start; ; at++) {
    const isQuoted = text[at] === '"';
    const end = isQuoted ? endOfQuotedCell(text, at) : endOfPlainCell(text, at);
    if (end >= text.length && !isLast) return undefined;
    if (end > text.length) throw new Fault("invalid-csv", "a quote is never closed");
    const cell = isQuoted ? text.slice(at + 1, end - 1).replaceAll('""', '"') : text.slice(at, end);
    hasQuoteAfterSpace ||= !isQuoted && QUOTE_AFTER_SPACE.test(cell);
    cells.push(GUARDED.test(cell) ? cell.slice(1) : cell);
    at = end;
    if (at === text.length || text[at] === "\n" || text[at] === "\r") return { cells, end, hasQuoteAfterSpace };
    if (text[at] !== ",") throw new Fault("invalid-csv", 'text follows a closing quote; write "" for a quote in a cell');
  }
}

function endOfPlainCell(text: string, start: number): number {
  CELL_END.lastIndex = start;
  return CELL_END.test(text) ? CELL_END.lastIndex - 1 : text.length;
}

/** The offset after the closing quote, or Infinity if there is none. */
function endOfQuotedCell(text: string, start: number): number {
  let quote = text.indexOf('"', start + 1);
  while (quote >= 0 && text[quote + 1] === '"') quote = text.indexOf('"', quote + 2);
  return quote < 0 ? Infinity : quote + 1;
}

const formatRow = (cells: string[]) => `${sized(cells.map(guard).map(quote).join(","))}\n`;

const guard = (cell: string) => (GUARDED.test(cell) || (FORMULA.test(cell) && !PLAIN_NUMBER.test(cell)) ? `'${cell}` : cell);

const quote = (cell: string) => (NEEDS_QUOTES.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
