// Jest gives its tests globals of their own, so Node's Buffers and errors fail `instanceof` there.

const { Readable } = require("node:stream");
const { DatasetError, fingerprint, parse, parseStream, stringify, validate } = require("goldenspec");

const JSONL = { format: "jsonl" };
const TEXT = '{"input":"é","token_cost":1.0,"additional_metadata":{"b":[1],"2":null}}\n';

test("records are plain objects, and are written back as they were", () => {
  const goldens = parse(Buffer.from(TEXT), JSONL);
  expect(goldens).toStrictEqual([JSON.parse(TEXT)]);
  expect(stringify(goldens, JSONL)).toBe(TEXT);
});

test("a bad record throws a DatasetError", () => {
  expect(() => parse("[]\n{}", JSONL)).toThrow(DatasetError);
});

test("a bad byte is a problem", () => {
  expect(validate(Buffer.from('{"input":"\xff"}', "latin1"), JSONL)).toMatchObject([{ code: "invalid-encoding" }]);
});

test("Node's ArrayBuffers, streams and Blobs are read", async () => {
  expect(parse(await new Blob([TEXT]).arrayBuffer(), JSONL)).toHaveLength(1);
  for (const stream of [Readable.from(Buffer.from(TEXT)), new Blob([TEXT]), new Blob([TEXT]).stream()]) {
    const goldens = [];
    for await (const golden of parseStream(stream, JSONL)) goldens.push(golden);
    expect(stringify(goldens, JSONL)).toBe(TEXT);
  }
});

test("a fingerprint is made", async () => {
  expect(await fingerprint([])).toMatch(/^e3b0c442/);
});
