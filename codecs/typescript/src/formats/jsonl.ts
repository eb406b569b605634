// A record on each line (jsonl.lines, write.jsonl).

import { formatJson } from "../json/format.js";
import { parseJson } from "../json/parse.js";
import { sized } from "../limits.js";
import { LINE_END, isWhitespace } from "../lines.js";
import type { Codec } from "./format.js";

export const jsonl: Codec = {
  reader: (sink) => (text, isLast) => {
    const lines = text.includes("\r") ? text.split(LINE_END) : text.split("\n"); // The second is much faster.
    const unfinished = isLast ? "" : (lines.pop() ?? "");
    for (const line of lines) {
      if (!isWhitespace(line)) sink.add(() => parseJson(sized(line), 1), 0);
      sink.line++;
    }
    return text.length - unfinished.length;
  },

  write: (records) => records.map((record) => `${sized(formatJson(record))}\n`).join(""),
};
