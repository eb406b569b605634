// The conformance protocol (docs/schemas.md): node adapter.js read|write json|jsonl|csv

import { buffer } from "node:stream/consumers";
import { Problem, read, write } from "./index.js";
import { formatJson, parseJson } from "./json.js";

function reply(operation, format, input) {
  if (operation === "read") return `{"records":${formatJson(read(input, format))}}`;
  // The input stands for values in memory, so what no file may hold is the writer's to refuse.
  const records = parseJson(input.toString(), { problems: [], depth: 0 });
  return JSON.stringify({ text: write(records, format) });
}

const [operation, format] = process.argv.slice(2);
try {
  console.log(reply(operation, format, await buffer(process.stdin)));
} catch (error) {
  if (!(error instanceof Problem)) throw error;
  console.log(JSON.stringify({ error: { code: error.code, line: error.line, message: error.message } }));
}
