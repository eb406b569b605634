// What the conformance cases cannot see: JavaScript values, edits and streams.

import assert from "node:assert/strict";
import { File } from "node:buffer";
import console from "node:console";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { ReadableStream } from "node:stream/web";
import { test } from "node:test";
import { TextEncoder } from "node:util";
import { runInNewContext } from "node:vm";
import {
  DatasetError,
  copyGolden,
  fingerprint,
  formatProblem,
  isConversationalGolden,
  isGolden,
  parse,
  parseStream,
  stringify,
  validate,
  validateStream,
} from "../dist/index.js";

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

for (const format of ["json", "jsonl", "csv", "tsv"]) {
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

test("validate gives errors and warnings, in the order of the lines", () => {
  const problems = validate('{"input":1}\n{\n{"input":"a","context":["b",true]}\n', JSONL);
  assert.deepEqual(problems.map((problem) => formatProblem(problem, "a.jsonl")), [
    'a.jsonl:1: warning[number-as-text] input: a number is read as the text "1"; put it in quotes',
    "a.jsonl:2: error[invalid-json] the JSON ends too soon; a closing quote or bracket is missing",
    "a.jsonl:3: error[wrong-type] context[1]: expected text, found true",
  ]);
  assert.deepEqual(problems.map(({ record }) => record), [0, 1, 2]);
});

test("a cause that repeats is one problem", () => {
  const text = Array.from({ length: 1200 }, (_, id) => `{"input":"a","id":${id},"name":[]}\n`).join("");
  const problems = validate(text, JSONL);
  assert.deepEqual(problems.map(({ code, count }) => [code, count]), [["number-as-text", 1200], ["wrong-type", 1200]]);
  assert.match(problems[1].message, /\(1,200 times, first on lines 1, 2, 3, 4, 5\)$/);
});

test("a doubt reaches the console unasked, and a certain meaning does not", (context) => {
  const text = "Input,expected_ouput\na,b\nc,d\n";
  const { mock } = context.mock.method(console, "warn", () => {});
  parse(text, { format: "csv" });
  const message = 'the column "expected_ouput" is kept as an unknown key; rename it if you meant expected_output';
  assert.deepEqual(mock.calls.map((call) => call.arguments), [[`goldenspec: line 1: ${message} (near-miss)`]]);

  const codes = [];
  parse(text, { format: "csv", allWarnings: true, onWarning: ({ code }) => codes.push(code) });
  assert.deepEqual(codes, ["spelling", "near-miss"]);
  assert.equal(mock.callCount(), 1);
});

test("a message escapes what a terminal would act on", () => {
  assert.equal(validate('{"input":"a","token_cost":"\\u202e"}', JSONL)[0].message, 'expected a number, found "\\u202e"');
  assert.equal(validate('{"input":"a","expected_labels":{"\\u001b":true}}', JSONL)[0].path, 'expected_labels["\\x1b"]');
});

test("a file that would need a guess is refused with its cause", () => {
  const unclear = [
    ["csv", "Report\nMarch\ninput,name\na,b\n", /line 3 looks like the header/],
    ["csv", "Input,a;Scenario\nb,c\n", /separated by "," or by ";"/],
    ["csv", "input|name\na|b\n", /all in one cell/],
    ["csv", "question,answer\na,b\n", /the keys here are "question", "answer"/],
    ["csv", "```\ninput,name\na,b\n```\n", /code fence/],
    ["json", '{"input":"a","more":[{"input":"b"}]}', /one record, or a wrapper/],
    ["jsonl", '{"input":"a","expectedOutput":"b","datasetName":"c"}', /Langfuse/],
    ["csv", "id,input,expectedOutput,datasetId,metadata\n1,a,b,c,{}\n", /Langfuse/],
  ];
  for (const [format, text, cause] of unclear) assert.throws(() => parse(text, { format }), cause);
});

test("bytes may be in any buffer, view or stream, of any realm", async () => {
  const text = '{"input":"é🙂"}\r\n{"input":"b"}\r\n';
  const expected = [{ input: "é🙂" }, { input: "b" }];
  const padded = new TextEncoder().encode(`xx${text}xx`);
  const bytes = padded.slice(2, -2);
  const foreign = runInNewContext("Uint8Array").from(bytes);
  for (const file of [bytes.buffer, new DataView(padded.buffer, 2, bytes.length), foreign, foreign.buffer]) {
    assert.deepEqual(parse(file, JSONL), expected);
  }
  const web = streamOf(bytes, 3);
  const streams = [new File([bytes], "a.jsonl"), Readable.from([foreign]), Readable.from(text.split("")), { getReader: () => web.getReader() }];
  for (const stream of streams) assert.deepEqual(await drain(stream, JSONL), { records: expected, problems: [] });
  assert.throws(() => parse(new File([bytes], "a.jsonl"), JSONL), /use parseStream/);
  await assert.rejects(validateStream(bytes, JSONL), /use parse/);
});

test("a stream that cannot give the whole file is refused, not read as no records", async () => {
  const text = "input\na\nb\n";
  for (const stream of [Readable.from([text]), new File([text], "a.csv").stream()]) {
    assert.deepEqual(await validateStream(stream, { format: "csv" }), []);
    await assert.rejects(validateStream(stream, { format: "csv" }), TypeError);
  }
  await assert.rejects(validateStream(createInterface(Readable.from([text])), { format: "csv" }), /pass the stream itself/);
});

test("the header of a second file, with its byte order mark, is an odd row", () => {
  const problems = validate("\ufeffinput,name\na,b\n".repeat(2), { format: "csv" });
  assert.deepEqual(problems.map(({ code, line }) => [code, line]), [["odd-row", 3]]);
});

test("each kind has a type guard", () => {
  const values = [{ input: "a", scenario: "" }, { input: "a", scenario: "b" }, {}, null];
  assert.deepEqual(values.map(isGolden), [true, false, false, false]);
  assert.deepEqual(values.map(isConversationalGolden), [false, true, false, false]);
});

test("copyGolden keeps the bytes and the fingerprint, and shares nothing", async () => {
  const [golden] = parse(HARD, JSONL);
  const copy = copyGolden(golden);
  assert.equal(stringify([copy], JSONL), HARD);
  assert.equal(await fingerprint([copy]), await fingerprint([golden]));
  assert.notEqual(await fingerprint([{ ...golden }]), await fingerprint([golden]));
  copy.additional_metadata.b.pop();
  assert.equal(stringify([golden], JSONL), HARD);
});

test("no operation on an array moves a float's mark to another value", () => {
  let seed = 1;
  const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
  const operations = [
    (array) => array.shift(),
    (array) => array.pop(),
    (array) => array.reverse(),
    (array) => array.sort((first, second) => first - second),
    (array, value) => array.unshift(value),
    (array, value) => array.push(value),
    (array, value, at) => array.splice(at, 1),
    (array, value, at) => array.splice(at, 0, value),
    (array, value, at) => array.copyWithin(0, at),
    (array, value, at) => (array[Math.min(at, array.length)] = value),
  ];
  for (let round = 0; round < 3000; round++) {
    const read = Array.from({ length: 1 + below(4) }, () => ["1", "1.0", "2", "2.0", "2.5"][below(5)]);
    // The key "0" sends every other record through the exact parser.
    const [golden] = parse(`{"input":"a","x":[${read}],"y":[1.0]${round % 2 ? ',"0":0' : ""}}`, JSONL);
    for (let steps = 1 + below(3); steps > 0; steps--) {
      const [operate, value, at] = [operations[below(operations.length)], 1 + below(2), below(4)];
      operate(golden.x, value, at);
    }
    const isAsRead = String(golden.x) === String(read.map(Number));
    const expected = isAsRead ? read : golden.x;
    for (const each of [golden, copyGolden(golden)]) assert.ok(stringify([each], JSONL).includes(`"x":[${expected}],"y":[1.0]`));
  }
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
