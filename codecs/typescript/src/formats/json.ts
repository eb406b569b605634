// One array of records (json.array, write.json). Each record is cut out and parsed by itself.

import { formatJson } from "../json/format.js";
import { closingQuote, locator, parseJson } from "../json/parse.js";
import { sized } from "../limits.js";
import { countLineEnds, skipWhitespace } from "../lines.js";
import { Fault, asFault, type Code, type Path } from "../problems.js";
import type { Codec, Sink } from "./format.js";

/** The problems whose line is the record's, wherever in it they are (problem.line). */
const OF_THE_RECORD: Code[] = ["missing-field", "mixed-kinds", "too-deep", "too-large"];
const MARGIN = "\n  ";

export const json: Codec = {
  reader(sink) {
    const reader = new ArrayReader(sink);
    return (text, isLast) => reader.read(text, isLast);
  },

  write(records) {
    const items = records.map((record) => MARGIN + sized(formatJson(record, MARGIN)));
    return items.length ? `[${items.join(",")}\n]\n` : "[]\n";
  },
};

class ArrayReader {
  private expected: "array" | "record or end" | "record" | "comma or end" | "nothing" = "array";
  private lastFilledLine = 1;

  constructor(private readonly sink: Sink) {}

  read(text: string, isLast: boolean): number {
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
    if (isLast && this.expected !== "nothing") {
      this.sink.line = this.lastFilledLine;
      throw new Fault("invalid-json", "the JSON ends too soon");
    }
    return text.length;
  }

  /** Reads one mark or record, and returns where it ends, unless more text is needed. */
  private step(text: string, start: number, isLast: boolean): number | undefined {
    const { expected } = this;
    const mark = text[start];
    if (expected === "array" && mark === "[") this.expected = "record or end";
    else if (expected === "array") return isLast ? this.refuseOtherValue(text.slice(start)) : undefined;
    else if (mark === "]" && (expected === "record or end" || expected === "comma or end")) this.expected = "nothing";
    else if (mark === "," && expected === "comma or end") this.expected = "record";
    else if (expected === "record" || expected === "record or end") return this.record(text, start, isLast);
    else throw new Fault("invalid-json", expected === "nothing" ? "expected nothing after the array" : "expected a comma or ]");
    return start + 1;
  }

  private record(text: string, start: number, isLast: boolean): number | undefined {
    const end = endOfValue(text, start);
    const next = text[skipWhitespace(text, end)];
    if (next === undefined && !isLast) return undefined;
    const record = text.slice(start, end);
    const parsed = this.parse(record, 1);
    const lineEnds = countLineEnds(record);
    // Before any other mark, the record may have been closed by mistake, and only that is reported.
    if (next === "," || next === "]") this.sink.add(() => parsed, lineEnds, lineFinder(record, this.sink.line));
    this.sink.line += lineEnds;
    this.expected = "comma or end";
    return end;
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

  private refuseOtherValue(text: string): never {
    this.parse(text, 0);
    throw new Fault("wrong-type", "a JSON file is one array of records");
  }
}

/** Where the value at `start` ends if it is valid JSON, or else where the text ends. */
function endOfValue(text: string, start: number): number {
  let depth = 0;
  for (let at = start; at < text.length; at++) {
    const mark = text.charAt(at);
    if (mark === '"') at = closingQuote(text, at);
    else if (mark === "{" || mark === "[") depth++;
    else if (mark === "}" || mark === "]") depth--;
    else if (depth > 0 || /[\w.+-]/.test(text.charAt(at + 1))) continue;
    if (depth <= 0 && at < text.length) return at + 1;
  }
  return text.length;
}

/** The record is parsed again for its offsets, but only if it has a fault. */
function lineFinder(record: string, firstLine: number): (fault: Fault) => number {
  let offsetOf: ((path: Path) => number) | undefined;
  let lineEnds: number[] | undefined;
  return ({ code, path, offset }) => {
    if (OF_THE_RECORD.includes(code)) return firstLine;
    lineEnds ??= Array.from(record.matchAll(/\r\n|\r|\n/g), (match) => match.index);
    return firstLine + countBelow(lineEnds, offset ?? (offsetOf ??= locator(record))(path));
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
