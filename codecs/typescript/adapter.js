// The conformance adapter (docs/reference/conformance.md): node adapter.js read|write FORMAT, or node adapter.js batch

import { createReadStream } from "node:fs";
import process from "node:process";
import { createInterface } from "node:readline";
import { reply } from "./reply.js";

const [operation, format] = process.argv.slice(2);
if (operation === "batch") {
  for await (const line of createInterface({ input: process.stdin })) {
    const request = JSON.parse(line);
    process.stdout.write(`${await reply(request.operation, request.format, createReadStream(request.path))}\n`);
  }
} else {
  process.stdout.write(`${await reply(operation, format, process.stdin)}\n`);
}
