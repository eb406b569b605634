// Made from schemas/v1 by `npm run generate`. Do not edit.

import { objectShape } from "../shape.js";

export const SOURCED_CHUNK = objectShape(
  {
    context: { type: "text" },
    source: { type: "text" },
  },
  ["context"],
  {},
);

export const TOOL_CALL = objectShape(
  {
    name: { type: "text" },
    type: { type: "word", words: ["FUNCTION","MCP"] },
    description: { type: "text" },
    reasoning: { type: "text" },
    input_parameters: { type: "map" },
    output: { type: "any" },
    turn: { type: "integer", minimum: -9007199254740991, maximum: 9007199254740991 },
  },
  ["name"],
  {"inputParameters":"input_parameters"},
);

export const EXPECTATIONS = objectShape(
  {
    must: { type: "list", items: { type: "text" }, textForm: "joined" },
    must_not: { type: "list", items: { type: "text" }, textForm: "joined" },
    model: { type: "text" },
    eval_mode: { type: "word", words: ["llm","system_one"] },
  },
  [],
  {"mustNot":"must_not"},
);

export const GOLDEN = objectShape(
  {
    input: { type: "text" },
    actual_output: { type: "text" },
    expected_output: { type: "text" },
    context: { type: "list", items: { type: "text" }, textForm: "joined" },
    retrieval_context: { type: "list", items: { type: "chunk", object: SOURCED_CHUNK }, textForm: "joined" },
    tools_called: { type: "list", items: TOOL_CALL, textForm: "json" },
    expected_tools: { type: "list", items: TOOL_CALL, textForm: "json" },
    token_cost: { type: "number" },
    input_token_count: { type: "integer", minimum: -9007199254740991, maximum: 9007199254740991 },
    output_token_count: { type: "integer", minimum: -9007199254740991, maximum: 9007199254740991 },
    source_file: { type: "text" },
    id: { type: "text" },
    name: { type: "text" },
    comments: { type: "text" },
    additional_metadata: { type: "map" },
    custom_column_key_values: { type: "map", values: { type: "text" } },
    expectations: EXPECTATIONS,
    expected_labels: { type: "map", values: { type: "one-or-list", one: { type: "text" }, list: { type: "list", items: { type: "text" } } } },
  },
  ["input"],
  {},
);

export const TURN = objectShape(
  {
    role: { type: "word", words: ["user","assistant"] },
    content: { type: "text" },
    user_id: { type: "text" },
    retrieval_context: { type: "list", items: { type: "chunk", object: SOURCED_CHUNK }, textForm: "joined" },
    tools_called: { type: "list", items: TOOL_CALL, textForm: "json" },
    mcp_tools_called: { type: "list", items: { type: "map" } },
    mcp_resources_called: { type: "list", items: { type: "map" } },
    mcp_prompts_called: { type: "list", items: { type: "map" } },
    metadata: { type: "map" },
    audio: { type: "map" },
    latency_ms: { type: "number" },
    interrupted: { type: "boolean" },
    provider_transcript: { type: "text" },
  },
  ["role","content"],
  {"additional_metadata":"metadata"},
);

export const BACKGROUND_NOISE = objectShape(
  {
    audio: { type: "text" },
    volume: { type: "number", minimum: 0, maximum: 1 },
  },
  ["audio"],
  {},
);

export const INTERRUPTION_BEHAVIOR = objectShape(
  {
    overlap: { type: "word", words: ["yield","adaptive","insist"] },
    frequency: { type: "word", words: ["rare","normal","frequent"] },
    every: { type: "one-or-list", one: { type: "integer", minimum: 1, maximum: 9007199254740991 }, list: { type: "list", items: { type: "integer", minimum: 1, maximum: 9007199254740991 }, length: 2 } },
  },
  [],
  {},
);

export const PERSONA = objectShape(
  {
    characteristics: { type: "text" },
    name: { type: "text" },
    metadata: { type: "map" },
    speaks_first: { type: "boolean" },
    muted: { type: "boolean" },
    voice: { type: "text" },
    multilingual_stt: { type: "boolean" },
    hold_timeout: { type: "number", exclusiveMinimum: 0 },
    background_noise: BACKGROUND_NOISE,
    interruption_behavior: INTERRUPTION_BEHAVIOR,
  },
  ["characteristics"],
  {},
);

export const CONVERSATIONAL_GOLDEN = objectShape(
  {
    scenario: { type: "text" },
    expected_outcome: { type: "text" },
    turns: { type: "list", items: TURN, textForm: "json" },
    persona: PERSONA,
    user_description: { type: "text" },
    context: { type: "list", items: { type: "text" }, textForm: "joined" },
    expected_tools: { type: "list", items: TOOL_CALL, textForm: "json" },
    id: { type: "text" },
    name: { type: "text" },
    comments: { type: "text" },
    additional_metadata: { type: "map" },
    custom_column_key_values: { type: "map", values: { type: "text" } },
    expectations: EXPECTATIONS,
    expected_labels: { type: "map", values: { type: "one-or-list", one: { type: "text" }, list: { type: "list", items: { type: "text" } } } },
  },
  ["scenario"],
  {},
);
