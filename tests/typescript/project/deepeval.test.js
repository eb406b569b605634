// goldenspec/deepeval against the real SDK.

const fs = require("node:fs");
const { ConversationalGolden, EvaluationDataset, Golden, convertGoldensToTestCases } = require("deepeval/dataset");
const sdk = require("deepeval/testCase");
const { DatasetError, parse, stringify } = require("goldenspec");
const { fromDeepEval, stringifyForDeepEval, toDeepEval } = require("goldenspec/deepeval");

const JSONL = { format: "jsonl" };
const TEST_CASE = { testCase: true };
const read = (line) => parse(line, JSONL)[0];
const write = (golden) => stringify([golden], JSONL).trimEnd();

const SINGLE =
  '{"input":"Fees?","actual_output":"2%","expected_output":"3%","context":["a"],' +
  '"retrieval_context":["plain",{"context":"2% abroad","source":"fees.md","page":2.0},{"context":"bare","rank":1}],' +
  '"tools_called":[{"name":"find","input_parameters":{"user_id":1.0},"output":2.0,"turn":1}],"token_cost":1.0,' +
  '"id":"q1","expectations":{"must_not":["guess"]},"z":18446744073709551617,"7":null,"__proto__":{"a":1},"tags":["smoke"]}';
const MULTI =
  '{"scenario":"Refund","turns":[{"role":"user","content":"Hi","user_id":"u","latency_ms":5.0},' +
  '{"role":"assistant","content":"Hello","retrieval_context":[{"context":"c","source":"s"}],"tools_called":[{"name":"f"}],' +
  '"mcp_tools_called":[{"result":null,"name":"g","args":{},"_meta":1}],"metadata":{"k":1},"audio":{"url":"no.wav"}}],' +
  '"persona":{"characteristics":"Hurried","name":"Ann","hold_timeout":3.0},"user_description":"Hurried","chatbot_role":"Clerk"}';

function problemOf(work) {
  try {
    work();
  } catch (error) {
    expect(error).toBeInstanceOf(DatasetError);
    return error.problems.map(({ code, path }) => `${code} ${path}`).join();
  }
}

describe("to DeepEval", () => {
  test("a golden has its answer, and texts for chunks", () => {
    const golden = toDeepEval(read(SINGLE));
    expect(golden).toStrictEqual(
      new Golden({
        input: "Fees?",
        actualOutput: "2%",
        expectedOutput: "3%",
        context: ["a"],
        retrievalContext: ["plain", "fees.md: 2% abroad", "bare"],
        toolsCalled: [new sdk.ToolCall({ name: "find", inputParameters: { user_id: 1 }, output: 2 })],
      }),
    );
    expect(new EvaluationDataset({ goldens: [golden] }).goldens).toHaveLength(1);
  });

  test("a judge sees the same chunks by way of a golden and of a test case", () => {
    const testCase = toDeepEval(read(SINGLE), TEST_CASE);
    expect(testCase).toBeInstanceOf(sdk.LLMTestCase);
    expect(testCase.retrievalContext[1]).toBeInstanceOf(sdk.RetrievedContextData);
    const [fromGolden] = convertGoldensToTestCases([toDeepEval(read(SINGLE))]);
    expect(sdk.resolveRetrievalContext(testCase.retrievalContext)).toEqual(fromGolden.retrievalContext);
  });

  test("a conversation is made of DeepEval's classes", () => {
    const turns = [
      new sdk.Turn({ role: "user", content: "Hi", userId: "u" }),
      new sdk.Turn({
        role: "assistant",
        content: "Hello",
        retrievalContext: [new sdk.RetrievedContextData({ context: "c", source: "s" })],
        toolsCalled: [new sdk.ToolCall({ name: "f" })],
        mcpToolsCalled: [new sdk.MCPToolCall({ name: "g", args: {}, result: null })],
        additionalMetadata: { k: 1 },
      }),
    ];
    const shared = { scenario: "Refund", userDescription: "Hurried", turns };
    expect(toDeepEval(read(MULTI))).toStrictEqual(new ConversationalGolden(shared));
    expect(toDeepEval(read(MULTI), TEST_CASE)).toStrictEqual(new sdk.ConversationalTestCase({ ...shared, chatbotRole: "Clerk" }));
  });

  test("an unknown key of another type fills no attribute", () => {
    const golden = { input: "a", multimodal: "no", completion_time: "slow", mcp_servers: 5, reasoning: 1, turns: "x" };
    const testCase = toDeepEval(golden, TEST_CASE);
    expect(testCase).toStrictEqual(new sdk.LLMTestCase({ input: "a" }));
    expect(fromDeepEval(testCase)).toEqual(golden);
  });

  test("no image or audio is opened", () => {
    const golden = { scenario: "[DEEPEVAL:IMAGE:cat.png]", turns: [{ role: "user", content: "a", audio: { url: "a.wav" } }] };
    const spies = ["existsSync", "readFileSync", "openSync"].map((name) => jest.spyOn(fs, name));
    const testCase = toDeepEval(golden, { testCase: true, trustAttachments: true });
    const back = fromDeepEval(testCase);
    const calls = spies.flatMap((spy) => spy.mock.calls);
    jest.restoreAllMocks();
    expect([calls, sdk.MLLM_IMAGE_REGISTRY.size, testCase.multimodal, back]).toEqual([[], 0, true, golden]);
  });

  test("what cannot be converted is refused, with its place", () => {
    expect(problemOf(() => toDeepEval([{ input: "a" }, { input: "b", context: "c" }]))).toBe("wrong-type [1].context");
    expect(problemOf(() => toDeepEval([read(MULTI), { scenario: "No turns" }], TEST_CASE))).toBe("invalid-value [1]");
  });
});

describe.each([{ testCase: false }, TEST_CASE])("there and back, with %j", (options) => {
  test.each([SINGLE, MULTI])("the bytes are the same", (line) => {
    expect(write(fromDeepEval(toDeepEval(read(line), options)))).toBe(line);
    expect(fromDeepEval(toDeepEval(new Set([read(line)]), options)).map(write)).toEqual([line]);
  });

  test("nothing is shared", () => {
    const golden = read(SINGLE);
    const theirs = toDeepEval(golden, options);
    const back = fromDeepEval(theirs);
    theirs.toolsCalled[0].inputParameters.user_id = 9;
    expect([write(golden), write(back)]).toEqual([SINGLE, SINGLE]);
    golden.expectations.must_not.pop();
    back.expectations.must_not.pop();
    expect(fromDeepEval(theirs).expectations).toEqual({ must_not: ["guess"] });
  });

  test("edits win, and the rest stays", () => {
    const theirs = toDeepEval(read(SINGLE), options);
    theirs.actualOutput = "New";
    theirs.expectedOutput = undefined;
    theirs.tokenCost = 4;
    theirs.context.push("b");
    theirs.toolsCalled[0].inputParameters.page = 3;
    theirs.toolsCalled.unshift(new sdk.ToolCall({ name: "first" }));
    const expected = SINGLE.replace('"2%","expected_output":"3%"', '"New"')
      .replace('"token_cost":1.0', '"token_cost":4')
      .replace('["a"]', '["a","b"]')
      .replace('"user_id":1.0', '"user_id":1.0,"page":3')
      .replace('{"name":"find"', '{"name":"first"},{"name":"find"');
    expect(write(fromDeepEval(theirs))).toBe(expected);
  });

  test("chunks and turns keep what is theirs when they move", () => {
    for (const [line, attribute, key] of [[SINGLE, "retrievalContext", "retrieval_context"], [MULTI, "turns", "turns"]]) {
      const [golden, theirs] = [read(line), toDeepEval(read(line), options)];
      theirs[attribute].reverse().pop();
      golden[key].reverse().pop();
      expect(write(fromDeepEval(theirs))).toBe(write(golden));
    }
  });

  test("an edited text is a new chunk, and equal texts stay apart", () => {
    const chunks = ["s: c", { context: "c", source: "s" }, { context: "s: c", rank: 1 }, { context: "old", rank: 2 }];
    const theirs = toDeepEval({ input: "a", retrieval_context: chunks }, options);
    theirs.retrievalContext[3] = "new";
    expect(fromDeepEval(theirs).retrieval_context).toEqual(chunks.with(3, "new"));
  });

  test("the persona follows the description", () => {
    const theirs = toDeepEval(read(MULTI), options);
    theirs.userDescription = "Calm";
    expect(write(fromDeepEval(theirs))).toBe(MULTI.replaceAll("Hurried", "Calm"));
    theirs.userDescription = undefined;
    expect(Object.keys(fromDeepEval(theirs))).toEqual(["scenario", "turns", "chatbot_role"]);
  });
});

describe("from DeepEval", () => {
  test("attributes that only it has become unknown keys, and go back", () => {
    const testCase = new sdk.LLMTestCase({
      input: "a",
      actualOutput: "b",
      completionTime: 0.5,
      mcpServers: [new sdk.MCPServer({ serverName: "s", availableTools: [{ name: "t", inputSchema: {} }] })],
      mcpPromptsCalled: [new sdk.MCPPromptCall({ name: "p", result: "r" })],
    });
    const golden = fromDeepEval(testCase);
    expect(golden).toEqual({
      input: "a",
      actual_output: "b",
      completion_time: 0.5,
      mcp_servers: [{ server_name: "s", available_tools: [{ name: "t", inputSchema: {} }] }],
      mcp_prompts_called: [{ name: "p", result: "r" }],
    });
    expect(toDeepEval(golden, TEST_CASE)).toStrictEqual(testCase);
  });

  test("a pulled golden has nulls, tool calls with no class, and its dataset's name", () => {
    const expectedTools = [{ name: "f", inputParameters: { userId: 1 }, output: null }];
    const golden = new Golden({ input: "a", comments: null, expectedTools, _datasetAlias: "faq" });
    expect(fromDeepEval(golden)).toEqual({ input: "a", expected_tools: [{ name: "f", input_parameters: { userId: 1 } }] });
  });

  test("what a golden cannot hold is refused, with its place", () => {
    const dated = new Golden({ input: "a", additionalMetadata: { at: new Date(0) } });
    expect(problemOf(() => fromDeepEval(dated))).toBe("unwritable [0].additional_metadata.at");
    expect(problemOf(() => fromDeepEval({ ...toDeepEval(read(SINGLE)) }))).toBe("wrong-type [0]");
    const turns = [new sdk.Turn({ role: "user", content: "a" })];
    expect(problemOf(() => fromDeepEval(new sdk.ConversationalTestCase({ turns })))).toBe("missing-field [0].scenario");
  });
});

describe("files", () => {
  const chunk = { context: "2%\nabroad", source: "fees.md" };
  const marker = "deepeval_source=fees.md,deepeval_context=2%\nabroad";

  test.each(["json", "jsonl"])("in %s for DeepEval, a chunk is a marker and reads back", (format) => {
    const single = { input: "a", retrieval_context: ["b|c", chunk] };
    const multi = { scenario: "a", turns: [{ role: "assistant", content: "b", retrieval_context: [chunk] }] };
    for (const golden of [single, multi]) {
      const text = stringifyForDeepEval([golden], { format });
      expect(text).toContain(JSON.stringify(marker));
      expect(parse(text, { format })).toEqual([golden]);
    }
    const plain = [{ input: "a", weight: 2 }];
    expect(stringifyForDeepEval(plain, { format })).toBe(stringify(plain, { format }));
  });

  test("DeepEval refuses a chunk as it is in a canonical file", () => {
    expect(() => new sdk.LLMTestCase({ input: "a", retrievalContext: [chunk] })).toThrow("retrievalContext");
    expect(() => new sdk.Turn({ role: "user", content: "a", retrievalContext: [chunk] })).toThrow("retrievalContext");
  });

  test.each([{ ...chunk, page: 2 }, { ...chunk, source: "a,deepeval_context=b" }, { context: marker }])(
    "no marker holds %j",
    (unfit) => {
      const work = () => stringifyForDeepEval([{ input: "a", retrieval_context: [unfit] }], JSONL);
      expect(problemOf(work)).toBe("unwritable [0].retrieval_context[0]");
    },
  );

  async function loadCsv(golden, options) {
    fs.writeFileSync("goldens.csv", stringify([{ input: "a", actual_output: "b", ...golden }], { format: "csv" }));
    const columns = { inputCol: "input", actualOutputCol: "actual_output", retrievalContextCol: "retrieval_context" };
    const [testCase] = await new EvaluationDataset().addTestCasesFromCSV({ filePath: "goldens.csv", ...columns, ...options });
    return testCase;
  }

  test("what SPEC.md says of the one loader of version 0.1.32", async () => {
    expect(Object.getOwnPropertyNames(EvaluationDataset.prototype).filter((name) => name.includes("From"))).toEqual([
      "addTestCasesFromCSV",
    ]);
    const chunks = async (retrieval_context, options) => (await loadCsv({ retrieval_context }, options)).retrievalContext;
    const pipe = { retrievalContextDelimiter: "|" };
    expect(await chunks(["a;b", "c"])).toEqual(["a", "b|c"]);
    expect(await chunks([" a ", "", chunk], pipe)).toEqual(["a", marker]);
    expect(await chunks(["a|b"], pipe)).toEqual(['["a', 'b"]']);
    expect((await loadCsv({ input: "=1" })).input).toBe("'=1");
    await expect(loadCsv({ tools_called: [{ name: "f" }] }, { toolsCalledCol: "tools_called" })).rejects.toThrow("ToolCall");
  });
});

describe("attachments", () => {
  const imageIn = (testCase) => sdk.convertToMultiModalArray(testCase.input).find((part) => part instanceof sdk.MLLMImage);
  const asked = (image) => new sdk.LLMTestCase({ input: `What is ${image}?`, actualOutput: "A cat" });
  const held = (image) => ({ input: "[DEEPEVAL:IMAGE:own]", imagesMapping: { own: image } });
  beforeAll(() => fs.writeFileSync("cat.png", "cat"));

  test("only a trusted dataset may name a file", () => {
    const golden = { input: "[DEEPEVAL:IMAGE:cat.png]" };
    expect(problemOf(() => toDeepEval(golden))).toBe("invalid-value [0].input");
    expect(imageIn(toDeepEval(golden, { testCase: true, trustAttachments: true })).dataBase64).toBe(btoa("cat"));
    expect(problemOf(() => toDeepEval(golden))).toBe("invalid-value [0].input");
    expect(problemOf(() => toDeepEval(held({ url: "cat.png" })))).toBe("invalid-value [0].input");
    fs.mkdirSync("https:", { recursive: true });
    expect(problemOf(() => toDeepEval({ input: "[DEEPEVAL:IMAGE:https://../cat.png]" }))).toBe("invalid-value [0]");
    const turns = [{ role: "user", content: "[DEEPEVAL:PDF:file:///a.pdf]" }];
    expect(problemOf(() => toDeepEval({ scenario: "a", turns }))).toBe("invalid-value [0].turns[0].content");
  });

  test("a record's own image reaches the judge, and never in place of another", () => {
    const golden = held({ dataBase64: "AAAA", mimeType: "image/png" });
    const testCase = toDeepEval(golden, TEST_CASE);
    expect(imageIn(testCase).dataBase64).toBe("AAAA");
    expect(fromDeepEval(testCase)).toMatchObject(golden);
    expect(problemOf(() => toDeepEval(held({ dataBase64: "BBBB", mimeType: "image/png" })))).toBe("invalid-value [0].input");
  });

  test.each(["cat.png", "https://example.com/cat.png"])("an image made from %s is saved as that", (url) => {
    expect(fromDeepEval(asked(new sdk.MLLMImage({ url }))).input).toBe(`What is [DEEPEVAL:IMAGE:${url}]?`);
  });

  test("a key or a chunk's two parts may name no file either", () => {
    const tools_called = [{ name: "f", input_parameters: { "[DEEPEVAL:IMAGE:cat.png]": 1 } }];
    expect(problemOf(() => toDeepEval({ input: "a", tools_called }))).toBe("invalid-value [0].tools_called[0].input_parameters");
    const retrieval_context = [{ source: "[DEEPEVAL:IMAGE:a", context: "b]" }];
    expect(problemOf(() => toDeepEval({ input: "a", retrieval_context }))).toBe("invalid-value [0].retrieval_context[0]");
  });

  test("one record's image does not stand in for another's file, in either order", () => {
    const named = (name) => ({ input: `[DEEPEVAL:IMAGE:${name}]` });
    const holding = (name) => ({ ...named(name), imagesMapping: { [name]: { dataBase64: "AAAA", mimeType: "image/png" } } });
    for (const goldens of [[named("a.png"), holding("a.png")], [holding("b.png"), named("b.png")]]) {
      expect(problemOf(() => toDeepEval(goldens, { trustAttachments: true }))).toBe("invalid-value [1].input");
    }
  });

  test("a path is refused once DeepEval holds other bytes for it", () => {
    const golden = { input: "[DEEPEVAL:IMAGE:twice.png]" };
    const give = () => imageIn(toDeepEval(golden, { trustAttachments: true })).dataBase64;
    fs.writeFileSync("twice.png", "first");
    expect([give(), give()]).toEqual([btoa("first"), btoa("first")]);
    fs.writeFileSync("twice.png", "second");
    expect(problemOf(give)).toBe("invalid-value [0].input");
  });

  test("a data URL reaches the judge, and comes back as it was", () => {
    const golden = { input: "[DEEPEVAL:IMAGE:data:image/png;base64,DDDD]" };
    expect(imageIn(toDeepEval(golden)).dataBase64).toBe("DDDD");
    expect(fromDeepEval(toDeepEval(golden))).toEqual(golden);
  });

  test("an image whose file has changed since is saved in the record", () => {
    fs.writeFileSync("shot.png", "first");
    const image = new sdk.MLLMImage({ url: "shot.png" });
    fs.writeFileSync("shot.png", "second");
    expect(fromDeepEval(asked(image)).imagesMapping[image.id].dataBase64).toBe(btoa("first"));
  });

  test("an image that is only in memory is saved in the record", () => {
    const image = new sdk.MLLMImage({ dataBase64: "CCCC", mimeType: "image/png" });
    const saved = write(fromDeepEval(asked(image)));
    sdk.MLLM_IMAGE_REGISTRY.clear();
    expect(imageIn(toDeepEval(read(saved), TEST_CASE)).dataBase64).toBe("CCCC");
  });
});
