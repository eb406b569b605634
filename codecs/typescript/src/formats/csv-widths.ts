// Rows with more or fewer cells than the header: which are harmless, and which may be damage (table.width,
// and tolerate.ragged to tolerate.short-row). A later row can show that an earlier one was damaged.

import { MERGE_CONFLICT } from "../json/exact.js";
import { show, type Code } from "../problems.js";
import type { Row } from "./csv-rows.js";
import type { Sink } from "./format.js";

// eslint-disable-next-line no-control-regex -- these two characters are the padding
const PADDING = /^[\0\x1a]+$/;
const PAD_IT = "add the comma (or other separator) of each blank cell";
const CUT_OFF =
  "the last row lacks cells and a line ending, so the file may be cut off. " +
  `If the row is whole, ${PAD_IT}; if it goes on with the row above, put that text in quotes`;
const SPLIT =
  "the row lacks cells, and may be part of a row with a line break in it. " +
  `If it is a row of its own, ${PAD_IT}; if not, put the text that holds the line break in quotes`;
const ONLY_PADDING = "the row is only padding, as a crash or a copy leaves it; delete it, and check the rest";
const TOO_LONG =
  "the row has more cells than the header and than other rows; " +
  "put a cell that holds the separator in quotes, or delete the separator at the row's end";

/** Enough rows to report, should they prove to be errors. To keep them all would take memory in step with the file. */
const MOST_KEPT = 1000;

interface Seen {
  line: number;
  record: number;
}

export class Widths {
  private hasFullRow = false;
  private isAfterFullRow = false;
  private fewestCells = Infinity;
  /** The long rows that have the fewest cells so far. Each is an error if a row with fewer follows. */
  private longRows: Seen[] = [];
  /** The short rows that are errors once the file has a full row. */
  private suspects: (Seen & { message: string })[] = [];
  /** The latest rows, as far back as they could be the pieces of one row. */
  private pieces: (Seen & { separators: number; firstCell: string })[] = [];
  private separators = 0;

  constructor(
    private readonly sink: Sink,
    private readonly width: number,
  ) {}

  /** Checks the row that is the next record. A cell beyond the header that is not blank is the caller's to report. */
  check({ cells, line, hasEnding }: Row): void {
    const { width } = this;
    if (cells.length === width && this.isAfterFullRow) return; // It would change nothing.
    const [firstCell = ""] = cells;
    const seen = { line, record: this.sink.records };
    const hasExtraCell = cells.slice(width).some((cell) => cell !== "");
    if (cells.length !== width && !hasExtraCell) {
      this.report("dialect", `the row does not have the header's ${width} cells`, seen);
    }
    if (cells.length === 1 && width > 1) this.checkDebris(firstCell, seen);
    this.checkLongRows(cells, hasExtraCell, seen);

    if (cells.length < width && !hasEnding) this.suspects.push({ ...seen, message: `${show(firstCell)}: ${CUT_OFF}` });
    this.checkPieces(Math.min(cells.length, width) - 1, firstCell, seen);
    this.isAfterFullRow = cells.length === width && this.pieces.length === 1;
    this.hasFullRow ||= cells.length >= width;
    if (this.hasFullRow) for (const suspect of this.suspects.splice(0)) this.report("ambiguous", suspect.message, suspect);
  }

  private checkDebris(cell: string, seen: Seen): void {
    if (cell.startsWith("<<<<<<< ")) this.report("ambiguous", MERGE_CONFLICT, seen);
    if (PADDING.test(cell)) this.report("ambiguous", ONLY_PADDING, seen);
  }

  private checkLongRows(cells: string[], hasExtraCell: boolean, seen: Seen): void {
    if (cells.length < this.fewestCells) {
      this.fewestCells = cells.length;
      for (const earlier of this.longRows.splice(0)) this.report("extra-cell", TOO_LONG, earlier);
    }
    if (cells.length <= this.width || hasExtraCell) return;
    if (cells.length > this.fewestCells) this.report("extra-cell", TOO_LONG, seen);
    else if (this.longRows.length < MOST_KEPT) this.longRows.push(seen);
  }

  private checkPieces(separators: number, firstCell: string, { line, record }: Seen): void {
    const { pieces } = this;
    const full = this.width - 1;
    // Of several rows of one cell, only the first can be the first short row of a run.
    if (separators > 0 || pieces.at(-1)?.separators !== 0) pieces.push({ line, record, separators, firstCell });
    this.separators += separators;
    while (this.separators > full) this.separators -= pieces.shift()?.separators ?? 0;
    const short = this.separators === full && pieces.length > 1 && pieces.find((piece) => piece.separators < full);
    if (!short) return;
    if (this.suspects.at(-1)?.line !== short.line && this.suspects.length < MOST_KEPT) {
      this.suspects.push({ line: short.line, record: short.record, message: `${show(short.firstCell)}: ${SPLIT}` });
    }
    [this.pieces, this.separators] = [[], 0];
  }

  private report(code: Code, message: string, { line, record }: Seen): void {
    this.sink.report.add({ code, message }, () => line, record);
  }
}
