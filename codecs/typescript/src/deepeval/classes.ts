// The classes of DeepEval's SDK, and which of our keys fills which of their attributes.

import * as dataset from "deepeval/dataset";
import * as testCase from "deepeval/testCase";
import * as shapes from "../generated/shapes.js";
import type { ObjectShape } from "../shape.js";
import { isArray, isObject, type PlainObject } from "../values.js";

export type Class = new (attributes: never) => object;

/** DeepEval's counterpart of one of our objects. */
export interface Counterpart {
  /** The installed version may lack the class, and then also lacks the attribute that would hold it. */
  Class: Class | undefined;
  /** By our key. A constructor ignores the attributes that its version lacks. */
  attributes: Map<string, string>;
  /** By attribute. */
  keys: Map<string, string>;
}

const camelCase = (key: string) => key.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
const fieldsOf = (shape: ObjectShape) => [...shape.fields.keys()];

function counterpart(Class: Class | undefined, keys: string[], renamed: Record<string, string> = {}): Counterpart {
  const attributes = new Map(keys.map((key) => [key, renamed[key] ?? camelCase(key)]));
  return { Class, attributes, keys: new Map([...attributes].map(([key, attribute]) => [attribute, key])) };
}

const MCP_CALLS = ["mcp_tools_called", "mcp_resources_called", "mcp_prompts_called"];
const SINGLE_TURN = fieldsOf(shapes.GOLDEN);
const MULTI_TURN = fieldsOf(shapes.CONVERSATIONAL_GOLDEN);

export const GOLDENS = {
  "single-turn": counterpart(dataset.Golden, SINGLE_TURN),
  "multi-turn": counterpart(dataset.ConversationalGolden, MULTI_TURN),
};

/** The attributes that only a test case has are unknown keys of ours. */
export const TEST_CASES = {
  "single-turn": counterpart(testCase.LLMTestCase, [
    ...SINGLE_TURN,
    ...MCP_CALLS,
    ...["mcp_servers", "multimodal", "tags", "reasoning", "completion_time"],
  ]),
  "multi-turn": counterpart(testCase.ConversationalTestCase, [
    ...MULTI_TURN,
    ...["mcp_servers", "multimodal", "tags", "chatbot_role"],
  ]),
};

const later: Partial<Record<"Persona" | "Expectations", Class>> = dataset as object;
const toolCall = counterpart(testCase.ToolCall, fieldsOf(shapes.TOOL_CALL));
const SERVER_KEYS = ["server_name", "transport", "available_tools", "available_resources", "available_prompts"];

/** The counterpart of the object, or of each object of the list, that a key holds. */
export const INNER = new Map([
  ["turns", counterpart(testCase.Turn, fieldsOf(shapes.TURN), { metadata: "additionalMetadata" })],
  ["retrieval_context", counterpart(testCase.RetrievedContextData, fieldsOf(shapes.SOURCED_CHUNK))],
  ["tools_called", toolCall],
  ["expected_tools", toolCall],
  ["mcp_tools_called", counterpart(testCase.MCPToolCall, ["name", "args", "result"])],
  ["mcp_resources_called", counterpart(testCase.MCPResourceCall, ["uri", "result"])],
  ["mcp_prompts_called", counterpart(testCase.MCPPromptCall, ["name", "result"])],
  ["mcp_servers", counterpart(testCase.MCPServer, SERVER_KEYS)],
  ["persona", counterpart(later.Persona, fieldsOf(shapes.PERSONA))],
  ["expectations", counterpart(later.Expectations, fieldsOf(shapes.EXPECTATIONS))],
]);

/** An unknown key may hold anything, so it fills the attribute of its name only if it has that type. */
export function hasTheirType(key: string, value: unknown): boolean {
  if (key.startsWith("mcp_")) return isArray(value) && value.every(isObject);
  if (key === "tags") return isArray(value) && value.every((tag) => typeof tag === "string");
  if (key === "multimodal") return typeof value === "boolean";
  if (key === "completion_time") return typeof value === "number";
  return !["reasoning", "chatbot_role"].includes(key) || typeof value === "string";
}

/**
 * The text that DeepEval gets in place of a chunk, if it cannot have the object. Its chunks need a source, and
 * its `Golden` holds only text. For a chunk with a source, this is the text that DeepEval shows to a judge.
 */
export function chunkAsText(chunk: unknown, holder: Counterpart): string | undefined {
  if (typeof chunk === "string") return chunk;
  const { context, source } = chunk as PlainObject & { context: string; source?: string };
  if (source === undefined) return context;
  return holder.Class === dataset.Golden ? String(new testCase.RetrievedContextData({ context, source })) : undefined;
}
