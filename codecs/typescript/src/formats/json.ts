// A file of JSON values: one array of records, or what the tolerated level takes in its place (json.array,
// write.json, tolerate.container, tolerate.wrapper). Each record is cut out and parsed by itself.

import { ENDS_TOO_SOON, EXPECTED_COMMA, MORE_TEXT, TRAILING_COMMA, explain, type Parsed } from "../json/exact.js";
import { formatJson } from "../json/format.js";
import { closingQuote, locator, parseJson, parseOrFault } from "../json/parse.js";
import { sized } from "../limits.js";
import { countLineEnds, skipWhitespace } from "../lines.js";
import { Fault, asFault, show, showAll, type Code, type Finding } from "../problems.js";
import { isObject, type PlainObject } from "../values.js";
import type { Codec, Sink } from "./format.js";
import { keyOfRecords } from "./wrapper.js";

/** The problems whose line is the record's, wherever in it they are (problem.line). */
const OF_THE_RECORD: Code[] = ["missing-field", "mixed-kinds", "too-deep", "too-large"];
const MISPLACED = {
  json: "the records are not in an array; put them in one, or use JSONL",
  jsonl: "records span lines; put each on one line",
};
const MARGIN = "\n  ";

export const json: Codec = {
  reader: (sink) => new JsonReader(sink, "json").read,

  write(records) {
    const items = records.map((record) => MARGIN + sized(formatJson(record, MARGIN)));
    return items.length ? `[${items.join(",")}\n]\n` : "[]\n";
  },
};

export class JsonReader {
  private expected: "anything" | "record or end" | "record" | "comma or end" | "nothing" | "record on a new line" =
    "anything";
  private lastFilledLine = 1;

  constructor(
    private readonly sink: Sink,
    private readonly format: "json" | "jsonl",
  ) {}

  readonly read = (text: string, isLast: boolean): number => {
    let at = 0;
    for (;;) {
      const start = skipWhitespace(text, at);
      this.sink.line += countLineEnds(text.slice(at, start));
      if (start === text.length) break;
      const end = this.step(text, start, isLast);
      if (end === undefined) return start;
      this.lastFilledLine = this.sink.line;
      at = end;
    }
    if (isLast && this.expected !== "nothing" && this.expected !== "record on a new line") {
      this.sink.line = this.lastFilledLine;
      throw new Fault(
        "invalid-json",
        this.expected === "anything" ? "the file is empty; an empty dataset is []" : ENDS_TOO_SOON,
      );
    }
    return text.length;
  };

  /** Reads one mark or record, and returns where it ends, unless more text is needed. */
  private step(text: string, start: number, isLast: boolean): number | undefined {
    const { expected } = this;
    const mark = text[start];
    if (expected === "anything" && mark === "[") {
      if (this.format === "jsonl") this.sink.reportOfFile("container", "this is a JSON array; name the file .json");
      this.expected = "record or end";
    } else if (mark === "]" && (expected === "record or end" || expected === "comma or end")) this.expected = "nothing";
    else if (mark === "," && expected === "comma or end") this.expected = "record";
    else if (mark === "]" && expected === "record") throw new Fault("invalid-json", TRAILING_COMMA);
    else if (expected === "comma or end") throw new Fault("invalid-json", explain(text, start, EXPECTED_COMMA));
    else if (expected === "nothing") throw new Fault("invalid-json", "more text follows the array; a file holds one array");
    else if (expected === "record on a new line" && this.sink.line === this.lastFilledLine) {
      throw new Fault("invalid-json", MORE_TEXT);
    } else return this.value(text, start, isLast);
    return start + 1;
  }

  private value(text: string, start: number, isLast: boolean): number | undefined {
    const end = endOfValue(text, start);
    const after = skipWhitespace(text, end);
    const next = text[after];
    if (next === undefined && !isLast) return undefined;
    const value = text.slice(start, end);
    if (this.expected === "record" || this.expected === "record or end") {
      this.record(value, next === "," || next === "]");
      this.expected = "comma or end";
      return end;
    }
    if (this.expected !== "anything" || next !== undefined || !this.wrapper(value)) {
      const isMisplaced = value.startsWith("{") && (this.format === "json" || countLineEnds(value) > 0);
      if (isMisplaced) this.sink.reportOfFile("container", MISPLACED[this.format]);
      this.record(value, next === undefined || countLineEnds(text.slice(end, after)) > 0);
    }
    this.expected = "record on a new line";
    return end;
  }

  /** If the wrong thing follows, the record may have been closed by mistake, and only that is reported. */
  private record(text: string, isRightlyFollowed: boolean): void {
    const parsed = this.parse(text, 1);
    const lineEnds = countLineEnds(text);
    if (isRightlyFollowed) this.sink.add(() => parsed, lineEnds, lineFinder(text, parsed, this.sink.line));
    this.sink.line += lineEnds;
  }

  /** Reads the file's only value if it is a wrapper, and says whether it is. */
  private wrapper(text: string): boolean {
    const object = this.outline(text);
    const key = isObject(object) ? keyOfRecords(object, this.format) : undefined;
    if (key === undefined) return false;
    const others = Object.keys(object as PlainObject).filter((other) => other !== key);
    this.sink.reportOfFile("wrapper", `the records are inside ${show(key)}, where other readers may not look`);
    if (others.length) this.sink.reportOfFile("outside-data", `${showAll(others)} beside the records: not part of them`);

    // The rest of the wrapper has to be sound too. It is checked with the array blanked out, line for line.
    const [start, end] = spanOfMember(text, key);
    const array = text.slice(start, end);
    const rest = `${text.slice(0, start)}0${array.replace(/[^\r\n]+/g, " ")}${text.slice(end)}`;
    const parsed = this.parse(rest, 0);
    const lineOf = lineFinder(rest, parsed, this.sink.line);
    for (const finding of parsed.findings) this.sink.reportOfFile(finding.code, finding.message, lineOf(finding));

    this.sink.line += countLineEnds(text.slice(0, start));
    new JsonReader(this.sink, "json").read(array, true);
    return true;
  }

  /** The value with as few checks as may be, since a problem in a wrapper's record belongs to that record. */
  private outline(text: string): unknown {
    try {
      return JSON.parse(text);
    } catch {
      const parsed = parseOrFault(text, -1); // It may hold a NaN.
      return parsed instanceof Fault ? undefined : parsed.value;
    }
  }

  /** Broken syntax ends the reading, because there is no telling where the next record starts. */
  private parse(text: string, depth: number) {
    try {
      return parseJson(sized(text), depth);
    } catch (error) {
      this.sink.line += countLineEnds(text.slice(0, asFault(error).offset ?? 0));
      throw error;
    }
  }
}

/** Where the value at `start` ends if it is valid JSON. Text that is no value is taken up to its line's end. */
function endOfValue(text: string, start: number): number {
  let depth = 0;
  for (let at = start; at < text.length; at++) {
    const mark = text.charAt(at);
    if (mark === '"') at = closingQuote(text, at);
    else if (mark === "{" || mark === "[") depth++;
    else if (mark === "}" || mark === "]") depth--;
    else if (depth > 0 || /[^,\]}\r\n]/.test(text.charAt(at + 1))) continue;
    if (depth <= 0 && at < text.length) return at + 1;
  }
  return text.length;
}

/** Where the value of a key starts and ends, in a valid JSON object that has the key. */
function spanOfMember(text: string, key: string): [number, number] {
  for (let end = 0; ; ) {
    const quote = text.indexOf('"', end);
    const afterKey = closingQuote(text, quote) + 1;
    const start = skipWhitespace(text, text.indexOf(":", afterKey) + 1);
    end = endOfValue(text, start);
    if (JSON.parse(text.slice(quote, afterKey)) === key && text[start] === "[") return [start, end];
  }
}

/** The record is parsed again for its offsets, but only if it has a problem to show. */
function lineFinder(record: string, parsed: Parsed, firstLine: number): (finding: Finding) => number {
  let lineEnds: number[] | undefined;
  return ({ code, path = [], offset }) => {
    if (OF_THE_RECORD.includes(code)) return firstLine;
    lineEnds ??= Array.from(record.matchAll(/\r\n|\r|\n/g), (match) => match.index);
    return firstLine + countBelow(lineEnds, offset ?? (parsed.offsetOf ??= locator(record))(path));
  };
}

/** How many of the sorted numbers are less than the limit. */
function countBelow(sorted: number[], limit: number): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((sorted[middle] as number) < limit) low = middle + 1;
    else high = middle;
  }
  return low;
}
