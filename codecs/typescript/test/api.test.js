// What the conformance cases cannot see: JavaScript values, edits and streams.

import assert from "node:assert/strict";
import { ReadableStream } from "node:stream/web";
import { test } from "node:test";
import { TextEncoder } from "node:util";
import { DatasetError, parse, parseStream, stringify, validate } from "../dist/index.js";

const JSONL = { format: "jsonl" };
const HARD =
  '{"input":"é🙂","token_cost":1.0,"additional_metadata":{"b":[1.0,-0.0,1e16],"2":null,"1":1},' +
  '"z":18446744073709551617,"7":2.0,"__proto__":{"a":1},"toJSON":"x"}\n';

function streamOf(bytes, size) {
  const count = Math.ceil(bytes.length / size);
  return ReadableStream.from(Array.from({ length: count }, (_, n) => bytes.subarray(n * size, (n + 1) * size)));
}

async function drain(stream, options) {
  const records = [];
  try {
    for await (const record of parseStream(stream, options)) records.push(record);
    return { records, problems: [] };
  } catch (error) {
    assert.ok(error instanceof DatasetError, error);
    return { records, problems: error.problems };
  }
}

function refusal(golden) {
  try {
    return stringify([{ input: "a" }, golden], JSONL);
  } catch (error) {
    return `${error.problems[0].code} ${error.problems[0].path}`;
  }
}

for (const format of ["json", "jsonl", "csv"]) {
  test(`${format} keeps floats, long integers, key order and __proto__`, () => {
    const records = parse(stringify(parse(HARD, JSONL), { format }), { format });
    assert.equal(Object.getPrototypeOf(records[0]), Object.prototype);
    assert.equal(stringify(records, JSONL), HARD);
  });

  test(`a ${format} stream may be cut anywhere`, async () => {
    const text = `\ufeff${stringify(parse(HARD.repeat(3), JSONL), { format }).replaceAll("\n", "\r\n")}`;
    const good = new TextEncoder().encode(text);
    const bad = good.with(good.lastIndexOf(0xc3), 0xff);
    for (let size = 1; size < 40; size++) {
      assert.equal(stringify((await drain(streamOf(good, size), { format })).records, JSONL), HARD.repeat(3));
      assert.deepEqual((await drain(streamOf(bad, size), { format })).problems, validate(bad, { format }));
    }
    assert.equal(validate(bad, { format })[0].code, "invalid-encoding");
  });
}

test("an edit is written, and the rest of the record stays as it was", () => {
  const [golden] = parse(HARD, JSONL);
  golden.token_cost = 2;
  delete golden.additional_metadata["2"];
  golden.additional_metadata["0"] = true;
  const edited = HARD.replace('cost":1.0', 'cost":2').replace('"2":null,"1":1', '"1":1,"0":true');
  assert.equal(stringify([golden], JSONL), edited);
});

test("a long integer is a bigint, exact in copies and in JSON.stringify", () => {
  const text = '{"input":"a","n":9007199254740993,"list":[-9007199254740993,1.0]}\n';
  const [golden] = parse(text, JSONL);
  assert.deepEqual(golden, { input: "a", n: 9007199254740993n, list: [-9007199254740993n, 1] });
  assert.equal(stringify([{ ...golden }], JSONL), text);
  assert.equal(JSON.stringify(golden), '{"input":"a","n":"9007199254740993","list":["-9007199254740993",1]}');
});

test("what a file cannot hold is refused with its path", () => {
  for (const value of [NaN, Infinity, "\ud800", new Date(), new Map(), () => 1, 10n ** 4300n]) {
    assert.equal(refusal({ input: "a", additional_metadata: { x: value } }), "unwritable [1].additional_metadata.x");
  }
  assert.equal(refusal({ input: "a", list: new Array(1) }), "unwritable [1].list[0]");
  const cycle = { input: "a" };
  assert.equal(refusal(Object.assign(cycle, { cycle })), "too-deep [1]");
});

test("undefined is absent, and writing changes no record", () => {
  const golden = Object.freeze({ user_description: "Shy", scenario: "Hi", name: undefined, other: undefined });
  assert.equal(stringify([golden], JSONL), '{"scenario":"Hi","persona":{"characteristics":"Shy"},"user_description":"Shy"}\n');
});

test("validate gives every problem, in the order of the lines", () => {
  const problems = validate('{"input":1}\n{\n{"input":"a","context":["b",2]}\n', JSONL);
  const expected = [[1, "wrong-type", "input"], [2, "invalid-json", ""], [3, "wrong-type", "context[1]"]];
  assert.deepEqual(problems.map(({ line, code, path }) => [line, code, path]), expected);
});

test("input that only the tolerated level can read is refused, not misread", () => {
  assert.equal(validate('{"input":"a","expectedOutput":"b"}', JSONL)[0].code, "reserved-key");
  assert.equal(validate("input,expected_output\na,b\nc", { format: "csv" })[0].code, "ambiguous");
});

test("the other kind and an unknown format are refused", () => {
  assert.equal(validate('{"scenario":"a"}', { ...JSONL, kind: "single-turn" })[0].code, "mixed-kinds");
  assert.throws(() => parse("", { format: "xml" }), /unknown-format/);
});

test("an endless stream yields records, and is cancelled when the loop is left", async () => {
  let isCancelled = false;
  const endless = new ReadableStream({
    pull: (controller) => controller.enqueue(new TextEncoder().encode('{"input":"a"}\n')),
    cancel: () => void (isCancelled = true),
  });
  for await (const golden of parseStream(endless, JSONL)) {
    assert.deepEqual(golden, { input: "a" });
    break;
  }
  assert.ok(isCancelled);
});
