// Text to rows of cells (csv.syntax, csv.quotes, table.guard).

import { sized } from "../limits.js";
import { countLineEnds } from "../lines.js";
import { Fault } from "../problems.js";

export const GUARDED = /^'+[=+\-@\t\r]/;
const HOW_TO_QUOTE = 'and write "" for a " inside';

export class Dialect {
  private readonly cellEnd: RegExp;

  /** A table of one column has "" for its separator. If `isSpaced`, a space may follow each separator. */
  constructor(
    readonly separator: string,
    readonly isSpaced = false,
  ) {
    this.cellEnd = new RegExp(`[\\r\\n${separator.replace(/[\\\]-]/, "\\$&")}]`, separator.length > 1 ? "gu" : "g");
  }

  /** The row that is at `start` and on `line`, unless more text is needed. */
  rowAt(text: string, start: number, line: number, isLast: boolean): Row | undefined {
    const { separator } = this;
    const cells: string[] = [];
    let quote: Quote = "none";
    for (let at = start; ; ) {
      const isQuoted = text[at] === '"';
      const end = isQuoted ? endOfQuotedCell(text, at) : this.endOfPlainCell(text, at);
      if (end >= text.length && !isLast) return undefined;
      if (end > text.length) {
        throw new Fault("invalid-csv", `a quote opens in this row and never closes; close it, ${HOW_TO_QUOTE}`);
      }
      const cell = isQuoted ? text.slice(at + 1, end - 1).replaceAll('""', '"') : text.slice(at, end);
      if (quote === "open" || (quote === "none" && cells.length && text[at] === " ")) {
        quote = quoteAfter(quote, text.slice(at, end));
      }
      cells.push(GUARDED.test(cell) ? cell.slice(1) : cell);
      at = end;
      if (at === text.length || text[at] === "\n" || text[at] === "\r") {
        const lineEnds = countLineEnds(sized(text.slice(start, end)));
        const next = Math.min(end + (text.startsWith("\r\n", end) ? 2 : 1), text.length);
        return { cells, line, lineEnds, next, hasEnding: next > end, cutsQuotedText: quote === "closed" };
      }
      if (!separator || !text.startsWith(separator, at)) {
        const where = `ends on line ${line + countLineEnds(text.slice(start, end))} with text after the quote`;
        throw new Fault(
          "invalid-csv",
          `a quoted cell that opens in this row ${where}; close the cell where it ends, ${HOW_TO_QUOTE}`,
        );
      }
      at += separator.length;
      if (this.isSpaced && text[at] === " ") at++;
    }
  }

  private endOfPlainCell(text: string, start: number): number {
    const { cellEnd } = this;
    cellEnd.lastIndex = start;
    if (!cellEnd.test(text)) return text.length;
    const last = cellEnd.lastIndex - 1;
    return this.separator.length > 1 && text[last] === this.separator[1] ? last - 1 : last; // A separator may take two UTF-16 units.
  }
}

export interface Row {
  cells: string[];
  line: number;
  /** How many line endings its cells hold. */
  lineEnds: number;
  /** Where the next row starts. */
  next: number;
  hasEnding: boolean;
  /** tolerate.bare-quote: it is like `a, "b, c"`. */
  cutsQuotedText: boolean;
}

/** How far a row has come in a pair of quotes that opens after a separator and spaces. */
type Quote = "none" | "open" | "closed";

function quoteAfter(before: Quote, cell: string): Quote {
  if (before === "open" && !cell.includes('"')) return "open";
  if (before === "open" && /^[^"]*" *$/.test(cell)) return "closed";
  return /^ +"[^"]*$/.test(cell) ? "open" : "none";
}

export const isBlank = (row: Row) => !row.cells.some((cell) => cell !== "");

/** The offset after the closing quote, or Infinity if there is none. */
function endOfQuotedCell(text: string, start: number): number {
  let quote = text.indexOf('"', start + 1);
  while (quote >= 0 && text[quote + 1] === '"') quote = text.indexOf('"', quote + 2);
  return quote < 0 ? Infinity : quote + 1;
}
