// Rows of cells to records (SPEC section 5, tolerate.unnamed, warn.odd-row).

import type { ParsedRecord } from "../fields.js";
import { readList } from "../forms.js";
import type { Parsed } from "../json/exact.js";
import { parseHeld } from "../json/parse.js";
import { checkColumns } from "../limits.js";
import { isWhitespace, trim } from "../lines.js";
import { fold } from "../names.js";
import { Fault, asFault, show, showAll, type Finding } from "../problems.js";
import { SHAPES, refuseLangfuse, type Kind } from "../records.js";
import { TEXT, TEXTS, type Field } from "../shape.js";
import { isWholeFloat, keepKeyOrder, mayBeMoved, put, type Key, type PlainObject } from "../values.js";
import type { Row } from "./csv-rows.js";
import { Widths } from "./csv-widths.js";
import type { Sink } from "./format.js";

export const EMPTY_FIELDS = "empty_fields";
export const JSON_SUFFIX = ":json";
const CELL_DEPTH = 2;
const NO_JSON_CELLS = new Map<Key, Parsed>();
const SUM = /^((grand |sub-?)?total[es]?|sum|summe|gesamt|итого|合计|合計|总计|합계)[:\d., ]*$/i;
const AMOUNT = /^([-+\d.,%$€£ ]*$|=)/;

const ROW_NUMBERS = "the first column has no name: its row numbers are not part of the records";
const NAME_IT = "put a cell that holds the separator in quotes, or give the column a name";
const QUOTE_AFTER_SPACE =
  "a space stands before an opening quote, so the quoted text is cut at its separator; delete the space, or put each of the cells in quotes";
const ALL_IN_ONE_CELL =
  "the whole row is read as one cell; check its quotes and separators, or end it with the separators of its blank cells";

/** The key that a column's title names. */
export const keyOf = (title: string) => (title.endsWith(JSON_SUFFIX) ? title.slice(0, -JSON_SUFFIX.length) : title);

interface Column {
  index: number;
  /** As the header spells it. */
  key: string;
  isJson: boolean;
}

/** The columns as one kind of record has them, by the name of the field or by the unknown key. */
type Plan = Map<string, Column & Field>;

export class TableReader {
  private readonly headerLine: number;
  private readonly columns: Column[] = [];
  private readonly unnamed: number[] = [];
  private readonly scenarios: Column[];
  private readonly hasMovableKeys: boolean;
  private emptyFields?: number;
  private readonly plans: Partial<Record<Kind, Plan>> = {};
  private readonly widths: Widths;
  private lastRow?: Row;

  constructor(
    private readonly sink: Sink,
    private readonly titles: string[],
    private readonly separator: string,
  ) {
    checkColumns(titles.length);
    this.headerLine = sink.line;
    this.hasMovableKeys = titles.some(mayBeMoved);
    this.widths = new Widths(sink, titles.length);
    titles.forEach((title, index) => {
      if (isWhitespace(title)) this.unnamed.push(index);
      else if (fold(title) !== fold(EMPTY_FIELDS)) {
        this.columns.push({ index, key: keyOf(title), isJson: title.endsWith(JSON_SUFFIX) });
      } else if (this.emptyFields !== undefined) throw twoColumns(titles[this.emptyFields], title);
      else {
        this.emptyFields = index;
        this.noteSpelling(title, EMPTY_FIELDS);
      }
    });
    this.scenarios = this.columns.filter(({ key }) => fold(key) === "scenario");
    if (!this.scenarios.length) refuseLangfuse(Object.fromEntries(titles.map((title) => [title, ""])));
    for (const { key } of this.scenarios) this.noteSpelling(key, "scenario");
    this.planOf(() => undefined); // Only a row can show which columns are fields, but no key may have two.
  }

  add(row: Row): void {
    const { cells } = row;
    if (cells.length === 1 && this.titles.length > 1 && isWhitespace(cells[0] ?? "")) return;
    const plan = this.plan(this.scenarios.some((column) => hasValue(cells, column)) ? "multi-turn" : "single-turn");
    this.widths.check(row);
    this.sink.add(() => this.record(row, plan), row.lineEnds);
    this.lastRow = row;
  }

  finish(): void {
    const { cells = [], line = 0 } = this.lastRow ?? {};
    const [label, ...others] = cells.filter((cell) => !AMOUNT.test(cell));
    if (label === undefined || others.length || this.titles.length === 1 || !SUM.test(trim(label))) return;
    const message = `the last row, ${show(label)}, looks like a sum, but is a record; delete it`;
    this.sink.report.add({ code: "odd-row", message }, () => line, this.sink.records - 1);
  }

  private plan(kind: Kind): Plan {
    return (this.plans[kind] ??= this.planOf((key) => SHAPES[kind].spellings.get(fold(key))));
  }

  private planOf(fieldOf: (key: string) => Field | undefined): Plan {
    const plan: Plan = new Map();
    for (const column of this.columns) {
      const { name, shape } = fieldOf(column.key) ?? { name: column.key, shape: TEXT };
      const earlier = plan.get(name);
      if (earlier) {
        this.sink.line = this.headerLine;
        throw twoColumns(earlier.key, column.key);
      }
      if (name !== "scenario") this.noteSpelling(column.key, name);
      plan.set(name, { ...column, name, shape });
    }
    return plan;
  }

  private noteSpelling(key: string, name: string): void {
    if (key !== name) this.sink.reportOfFile("spelling", `the column ${show(key)} is read as ${name}`, this.headerLine);
  }

  private record(row: Row, plan: Plan): ParsedRecord {
    const { cells } = row;
    if (this.unnamed.length || cells.length > this.titles.length) this.checkExtraCells(cells);
    if (row.cutsQuotedText && cells.length <= this.titles.length) throw new Fault("ambiguous", QUOTE_AFTER_SPACE);
    const oddity = this.oddity(cells);
    const findings: Finding[] = oddity ? [{ code: "odd-row", message: oddity }] : [];
    const empty = this.emptyNames(cells, plan, findings);
    const record: PlainObject = {};
    let jsonCells = NO_JSON_CELLS;
    for (const { name, index, isJson, shape } of plan.values()) {
      const cell = cells[index];
      if (cell && isJson) {
        const parsed = readJsonCell(cell, name);
        put(record, name, parsed.value, isWholeFloat(parsed, "value"));
        for (const { code, message, path = [] } of parsed.findings) findings.push({ code, message, path: [name, ...path] });
        jsonCells = (jsonCells === NO_JSON_CELLS ? new Map<Key, Parsed>() : jsonCells).set(name, parsed);
      } else if (cell) put(record, name, cell);
      else if (isJson || !empty?.has(name)) continue;
      else if (shape.type === "text") put(record, name, "");
      else if (shape.type === "list") put(record, name, []);
    }
    if (this.hasMovableKeys) keepKeyOrder(record, [...plan.keys()]);
    return { value: record, findings, row: { separator: this.separator, headerLine: this.headerLine, jsonCells } };
  }

  /** table.empty-fields */
  private emptyNames(cells: string[], plan: Plan, findings: Finding[]): Set<string> | undefined {
    const cell = cells[this.emptyFields ?? -1];
    if (!cell) return undefined;
    const list = readList(cell, TEXTS, CELL_DEPTH, true);
    for (const { code, message } of list.findings) findings.push({ code, message, path: [EMPTY_FIELDS] });
    const { spellings } = SHAPES[plan === this.plans["multi-turn"] ? "multi-turn" : "single-turn"];
    const names = (list.value as string[]).map((key) => {
      const name = spellings.get(fold(key))?.name ?? key;
      const column = plan.get(name)?.key ?? key;
      if (column !== key) {
        findings.push({
          code: "spelling",
          message: `${show(key)} is read as the column ${show(column)}`,
          path: [EMPTY_FIELDS],
        });
      }
      return name;
    });
    return new Set(names);
  }

  /** table.width and tolerate.unnamed */
  private checkExtraCells(cells: string[]): void {
    const isRowNumber = this.unnamed[0] === 0 && /^[0-9]+$/.test(cells[0] ?? "");
    if (isRowNumber) this.sink.reportOfFile("outside-data", ROW_NUMBERS, this.headerLine);
    const unnamed = this.unnamed.slice(isRowNumber ? 1 : 0).map((index) => cells[index]);
    const extra = [...unnamed, ...cells.slice(this.titles.length)].find((cell) => cell);
    if (extra) throw new Fault("extra-cell", `${show(extra)} is under no column name; ${NAME_IT}`);
  }

  /** warn.odd-row */
  private oddity(cells: string[]): string | undefined {
    const { titles } = this;
    if (titles.length === 1) return undefined;
    if (titles.every((title, index) => title === cells[index]?.replace(/^\ufeff/, ""))) {
      return "the row repeats the header, but is a record; delete it";
    }
    const isWholeRow = (cell: string) => [",", ";", "\t"].some((mark) => cell.split(mark).length >= titles.length);
    return cells.length === 1 && cells.some(isWholeRow) ? ALL_IN_ONE_CELL : undefined;
  }
}

function twoColumns(first: string | undefined, second: string): Fault {
  if (first === second) return new Fault("duplicate-column", `two columns are named ${show(first)}; rename or delete one`);
  return new Fault("duplicate-column", `${showAll([first, second])} name the same field; keep one`);
}

/** record.kind */
function hasValue(cells: string[], { index, isJson }: Column): boolean {
  const cell = cells[index] ?? "";
  return isJson && cell !== "" ? !["null", "NaN", '""'].includes(trim(cell)) : cell !== "";
}

function readJsonCell(cell: string, key: string): Parsed {
  // Spreadsheets save true as TRUE, and pandas as True.
  if (/^(?:TRUE|FALSE|True|False)$/.test(cell)) {
    const message = "this is read as a boolean; write it in lower case";
    return { ...parseHeld(cell.toLowerCase(), CELL_DEPTH), findings: [{ code: "dialect", message }] };
  }
  try {
    return parseHeld(cell, CELL_DEPTH);
  } catch (error) {
    const { code, message, path } = asFault(error);
    throw new Fault(code, message, [key, ...path]);
  }
}
