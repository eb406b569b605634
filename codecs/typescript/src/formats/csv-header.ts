// Finds a table's separator and its header (tolerate.separator, and the rules from there to tolerate.title).

import { missingMessage } from "../fields.js";
import { CODE_FENCE, MERGE_CONFLICT } from "../json/exact.js";
import { isWhitespace } from "../lines.js";
import { fold } from "../names.js";
import { Fault, asFault, show } from "../problems.js";
import { isFieldOfEitherKind } from "../records.js";
import { Dialect, isBlank, type Row } from "./csv-rows.js";
import type { Sink } from "./format.js";
import { keyOf } from "./table-reader.js";

const SEP_LINE = /^sep=([^\r\n])(?:\r\n|\r|\n|$)/u;
const LAST_LINE_OF_HEADER = 50;

/** The start of a file, as one separator would have it. */
interface Reading {
  dialect: Dialect;
  /** The rows that are not blank, up to the header. */
  above: Row[];
  header?: Row;
  /** Broken quoting, and its line. */
  failure?: [Fault, number];
}

/** Undefined if more text is needed, or if the file has no rows. */
export function findHeader(
  sink: Sink,
  text: string,
  usual: string,
  isLast: boolean,
): { dialect: Dialect; header: Row } | undefined {
  const [sepLine = "", named] = SEP_LINE.exec(text) ?? [];
  const readings: Reading[] = [];
  for (const separator of named ? [named] : new Set([usual, ",", ";", "\t"])) {
    const reading = readStart(new Dialect(separator), text, sepLine.length, isLast);
    if (!reading) return undefined;
    readings.push(reading);
    if (isPlain(reading) && separator === usual) break;
  }
  if (named) sink.reportOfFile("dialect", "the sep= line is only for Excel; other tools misread it");

  const reading = choose(sink, readings);
  const { header, above, dialect } = reading;
  if (!header) {
    if (above.length || reading.failure) refuseWithoutHeader(sink, reading);
    return undefined;
  }
  skipTitle(sink, above, header);
  sink.line = header.line;
  if (header.cells.length === 1) return { dialect: new Dialect(""), header };
  if (!named && dialect.separator !== usual) {
    sink.reportOfFile("dialect", `cells are separated by ${show(dialect.separator)}, not ${show(usual)}`);
  }

  const [first = "", ...later] = header.cells;
  if (!later.every((cell) => cell === "" || cell.startsWith(" ")) || !later.some(isFieldOfEitherKind)) return { dialect, header };
  sink.reportOfFile("dialect", "a space follows each separator");
  const cells = [first, ...later.map((cell) => cell.slice(1))];
  return { dialect: new Dialect(dialect.separator, true), header: { ...header, cells } };
}

/** Undefined if more text is needed. */
function readStart(dialect: Dialect, text: string, start: number, isLast: boolean): Reading | undefined {
  const above: Row[] = [];
  for (let at = start, line = start ? 2 : 1; line <= LAST_LINE_OF_HEADER || !above.length;) {
    if (at === text.length && isLast) break;
    let row: Row | undefined;
    try {
      row = dialect.rowAt(text, at, line, isLast);
    } catch (error) {
      return { dialect, above, failure: [asFault(error), line] };
    }
    if (!row) return undefined;
    if (row.cells.some(namesRequiredField)) return { dialect, above, header: row };
    if (!isBlank(row)) above.push(row);
    [at, line] = [row.next, line + row.lineEnds + 1];
  }
  return { dialect, above };
}

const namesRequiredField = (cell: string) => ["input", "scenario"].includes(fold(keyOf(cell)));
const isPlain = ({ above, header }: Reading) =>
  !above.length && header?.cells.some((cell) => cell === "input" || cell === "scenario");
const filledCells = (row: Row) => row.cells.filter((cell) => !isWhitespace(cell));

/** The reading whose header comes first, and then has the most cells. With no header, that of the most cells. */
function choose(sink: Sink, readings: Reading[]): Reading {
  const line = ({ header }: Reading) => header?.line ?? Number.MAX_SAFE_INTEGER;
  const width = ({ header, above }: Reading) => (header ?? above[0])?.cells.length ?? Infinity;
  if (readings.every(({ header }) => !header) && readings[0]?.failure) return readings[0];
  const [best, second] = readings.sort((one, other) => line(one) - line(other) || width(other) - width(one)) as [
    Reading,
    Reading?,
  ];
  if (best.header && second && line(second) === line(best) && width(second) > 1) {
    const both = `${show(best.dialect.separator)} or by ${show(second.dialect.separator)}`;
    sink.line = line(best);
    throw new Fault("ambiguous", `the cells may be separated by ${both}; name the separator in a first line sep=X`);
  }
  return best;
}

/** Only a title may stand above the header. Skipping anything else could lose a record. */
function skipTitle(sink: Sink, above: Row[], header: Row): void {
  const [first] = above;
  if (!first) return;
  const [title = "", ...more] = filledCells(first);
  sink.line = first.line;
  if (title.startsWith("<<<<<<< ")) throw new Fault("ambiguous", MERGE_CONFLICT);
  if (title.startsWith("```")) throw new Fault("ambiguous", CODE_FENCE);
  if (more.length || above.length > 1 || filledCells(header).length < 2) {
    const advice = "delete them, unless the first is the header";
    throw new Fault("ambiguous", `line ${header.line} looks like the header, but rows above it look like data; ${advice}`);
  }
  sink.reportOfFile("outside-data", `${show(title)} stands above the header: not part of the records`);
}

/** table.required */
function refuseWithoutHeader(sink: Sink, { above: [first], failure }: Reading): void {
  sink.line = first?.line ?? failure?.[1] ?? 1;
  if (!first) throw failure?.[0] as Fault;
  const cells = filledCells(first);
  const [cell = ""] = cells;
  if (/^\s*[[{]/.test(cell)) throw new Fault("missing-field", "this looks like JSON; read it in that format");
  if (cells.length === 1 && cell.split(/[,;|\t]/).some(namesRequiredField)) {
    const advice = "separate the cells with commas that are outside quotes, or name the separator in a first line sep=X";
    throw new Fault("missing-field", `the header ${show(cell)} is all in one cell; ${advice}`);
  }
  throw new Fault("missing-field", missingMessage("input", cells));
}
