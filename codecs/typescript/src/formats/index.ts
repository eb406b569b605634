// The formats, by name.

import { DatasetError } from "../problems.js";
import { csv } from "./csv.js";
import type { Codec } from "./format.js";
import { json } from "./json.js";
import { jsonl } from "./jsonl.js";

const CODECS = { json, jsonl, csv };

export type Format = keyof typeof CODECS;

export function codecOf(format: Format): Codec {
  if (Object.hasOwn(CODECS, format)) return CODECS[format];
  const message = `the format is one of ${Object.keys(CODECS).join(", ")}, not ${JSON.stringify(format)}`;
  throw new DatasetError([{ code: "unknown-format", path: "", message }]);
}
