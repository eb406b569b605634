// A record on each line (jsonl.lines, write.jsonl).

import { formatJson } from "../json/format.js";
import { parseJson, parseOrFault } from "../json/parse.js";
import { sized } from "../limits.js";
import { LINE_END, isWhitespace, skipWhitespace, trim } from "../lines.js";
import { Fault } from "../problems.js";
import type { Codec, Read, Sink } from "./format.js";
import { JsonReader } from "./json.js";

const STARTS_A_RECORD = /^\{ ?"(input|scenario)": ?"[^"]/;

export const jsonl: Codec = {
  reader(sink) {
    let read: Read | undefined;
    return (text, isLast) => {
      read ??= chooseReader(sink, text, isLast);
      return read?.(text, isLast) ?? 0;
    };
  },

  write: (records) => records.map((record) => `${sized(formatJson(record))}\n`).join(""),
};

/** tolerate.container and tolerate.wrapper: the file may be like a JSON file. Undefined if more text is needed. */
function chooseReader(sink: Sink, text: string, isLast: boolean): Read | undefined {
  const content = text.slice(skipWhitespace(text, 0));
  // A record that is plainly one does not wait for the next to arrive.
  if (STARTS_A_RECORD.test(content)) return lineReader(sink);
  const [first = ""] = content.split(LINE_END, 1);
  const isOnlyLine = isWhitespace(content.slice(first.length));
  if (isOnlyLine && !isLast) return undefined;
  const isLikeJson = isOnlyLine
    ? /^[[{]/.test(first)
    : trim(first) === "{" || (first.startsWith("[") && !isWholeValue(first));
  return isLikeJson ? new JsonReader(sink, "jsonl").read : lineReader(sink);
}

function isWholeValue(line: string): boolean {
  const parsed = parseOrFault(line, 0);
  return !(parsed instanceof Fault) || parsed.code !== "invalid-json";
}

function lineReader(sink: Sink): Read {
  return (text, isLast) => {
    const lines = text.includes("\r") ? text.split(LINE_END) : text.split("\n"); // The second is much faster.
    const unfinished = isLast ? "" : (lines.pop() ?? "");
    for (const line of lines) {
      if (!isWhitespace(line)) sink.add(() => parseJson(sized(line), 1), 0);
      sink.line++;
    }
    return text.length - unfinished.length;
  };
}
