// This package's reply to one conformance case, as a line of JSON.

import { text } from "node:stream/consumers";
import { hashRecords } from "./dist/fingerprint.js";
import { DatasetError, parseStream, stringify } from "./dist/index.js";
import { parseExactly } from "./dist/json/exact.js";
import { formatJson } from "./dist/json/format.js";

/** `input` is a Node stream of the case's bytes. */
export async function reply(operation, format, input) {
  try {
    return formatJson(operation === "read" ? await read(format, input) : await write(format, input));
  } catch (error) {
    if (!(error instanceof DatasetError)) throw error;
    const [{ code, line, message }] = error.problems;
    return JSON.stringify({ error: { code, line, message } });
  }
}

async function read(format, input) {
  const records = [];
  const warnings = new Set();
  const options = { format, allWarnings: true, onWarning: ({ code }) => warnings.add(code) };
  for await (const record of parseStream(input, options)) records.push(record);
  return { records, fingerprint: await hashRecords(records), warnings: [...warnings] };
}

async function write(format, input) {
  // The input stands for values in memory, so what no file may hold is the writer's to refuse.
  const { value } = parseExactly(await text(input), 0, { unchecked: true });
  return { text: stringify(value, { format }) };
}
