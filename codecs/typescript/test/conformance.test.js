// Runs the cases of an exported suite, with no Python: GOLDENSPEC_SUITE=DIR npm test

import assert from "node:assert/strict";
import { createReadStream, readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { Readable } from "node:stream";
import { test } from "node:test";
import { validate, validateStream } from "../dist/index.js";
import { parseExactly } from "../dist/json/exact.js";
import { formatJson, formatMember } from "../dist/json/format.js";
import { reply } from "../reply.js";

const suite = process.env.GOLDENSPEC_SUITE;
const parse = (text) => parseExactly(text, 0, { unchecked: true }).value;

/** Each scalar becomes its spelling, so that 1 and 1.0 differ and the order of keys does not count. */
function comparable(container) {
  const entries = Object.entries(container).map(([key, value]) => {
    if (typeof value === "object" && value !== null) return [key, comparable(value)];
    return [key, formatMember(container, Array.isArray(container) ? Number(key) : key)];
  });
  return Array.isArray(container) ? entries : new Map(entries);
}

async function check(stem) {
  const { operation, format, expect, fingerprint, warning } = parse(readFileSync(`${stem}.case.json`, "utf8"));
  const input = createReadStream(`${stem}.input.${operation === "write" ? "json" : format}`);
  const actual = parse(await reply(operation, format, input));
  if (fingerprint) assert.equal(actual.fingerprint, fingerprint);
  if (warning) assert.ok(actual.warnings.includes(warning), `no warning ${warning}`);
  delete actual.fingerprint;
  delete actual.warnings;
  if (!expect.error) assert.deepEqual(comparable(actual), comparable(expect));
  else assert.deepEqual([actual.error?.code, actual.error?.line], [expect.error.code, expect.error.line], formatJson(actual));
  if (operation === "read") await checkInPieces(readFileSync(`${stem}.input.${format}`), { format });
}

/** A file has the same problems wherever its stream is cut. */
async function checkInPieces(bytes, options) {
  if (bytes.length > 1000) return;
  const pieces = Readable.from(Array.from(bytes, (byte) => Uint8Array.of(byte)));
  assert.deepEqual(await validateStream(pieces, options), validate(bytes, options));
}

test("both levels", { skip: !suite && "GOLDENSPEC_SUITE names no folder" }, async (context) => {
  const cases = join(suite, "conformance");
  const names = readdirSync(cases, { recursive: true }).filter((name) => name.endsWith(".case.json"));
  assert.ok(names.length > 0, `${cases} has no cases`);
  for (const name of names.sort()) await context.test(name, () => check(join(cases, name.replace(/\.case\.json$/, ""))));
});
