// The formats, by name.

import { show } from "../problems.js";
import { Report } from "../report.js";
import { csv, tsv } from "./csv.js";
import type { Codec } from "./format.js";
import { json } from "./json.js";
import { jsonl } from "./jsonl.js";

const CODECS = { json, jsonl, csv, tsv };

export type Format = keyof typeof CODECS;

export function codecOf(format: Format): Codec {
  if (Object.hasOwn(CODECS, format)) return CODECS[format];
  const report = new Report();
  report.add({
    code: "unknown-format",
    message: `${show(format)} is not a format; choose from ${Object.keys(CODECS).join(", ")}`,
  });
  throw report.toError();
}
