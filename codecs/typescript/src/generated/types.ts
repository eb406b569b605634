// Made from schemas/v1 by `npm run generate`. Do not edit.

/**
 * A list of records that are all single-turn or all multi-turn.
 */
export type Dataset = Golden[] | ConversationalGolden[];

/**
 * One input to an LLM application, and what should come of it.
 */
export interface Golden {
  /**
   * What the application is given, such as a user's question.
   */
  input: string;
  /**
   * What the application answered.
   */
  actual_output?: string;
  /**
   * The ideal answer to the input.
   */
  expected_output?: string;
  /**
   * The facts that the ideal answer rests on.
   */
  context?: string[];
  /**
   * What the application retrieved. Each chunk is text, or has a context and source.
   */
  retrieval_context?: (RetrievedChunk | string)[];
  /**
   * The tool calls that the application made.
   */
  tools_called?: ToolCall[];
  /**
   * The tool calls that the application should make.
   */
  expected_tools?: ToolCall[];
  /**
   * What it cost to produce the actual output.
   */
  token_cost?: number;
  /**
   * How many tokens the model was given.
   */
  input_token_count?: number;
  /**
   * How many tokens the model produced.
   */
  output_token_count?: number;
  /**
   * The document that this record was made from.
   */
  source_file?: string;
  /**
   * An identifier for this record that stays the same when it is edited.
   */
  id?: string;
  /**
   * A short label for this record, shown in reports.
   */
  name?: string;
  /**
   * Notes for the people who keep the dataset.
   */
  comments?: string;
  /**
   * Anything else about this record, as a JSON object.
   */
  additional_metadata?: {
    [k: string]: unknown;
  };
  /**
   * Further columns, by name. Every value is text.
   */
  custom_column_key_values?: {
    [k: string]: string;
  };
  /**
   * What the application must and must not do.
   */
  expectations?: Expectations;
  /**
   * The label, or list of labels, that each classifier should give, by the classifier's name.
   */
  expected_labels?: {
    [k: string]: string | string[];
  };
  [k: string]: unknown;
}
/**
 * A retrieved text, and where it came from.
 */
export interface RetrievedChunk {
  /**
   * The text that was retrieved.
   */
  context: string;
  /**
   * Where the text came from, such as a file name or URL.
   */
  source?: string;
  [k: string]: unknown;
}
/**
 * A call to a tool that was made, or is expected.
 */
export interface ToolCall {
  /**
   * The name of the tool.
   */
  name: string;
  /**
   * Whether it is a function or an MCP tool.
   */
  type?: "FUNCTION" | "MCP";
  /**
   * What the tool does.
   */
  description?: string;
  /**
   * Why the application called the tool.
   */
  reasoning?: string;
  /**
   * The arguments of the call, by name.
   */
  input_parameters?: {
    [k: string]: unknown;
  };
  output?: unknown;
  /**
   * The turn of the conversation in which the call is expected.
   */
  turn?: number;
  [k: string]: unknown;
}
export interface Expectations {
  /**
   * Conditions that have to hold, each in plain language.
   */
  must?: string[];
  /**
   * Conditions that may not hold, each in plain language.
   */
  must_not?: string[];
  /**
   * The model that judges the conditions.
   */
  model?: string;
  /**
   * How the conditions are judged.
   */
  eval_mode?: "llm" | "system_one";
  [k: string]: unknown;
}
/**
 * A scenario for a conversation, and how the conversation should end.
 */
export interface ConversationalGolden {
  /**
   * What the user is trying to do in the conversation.
   */
  scenario: string;
  /**
   * How the conversation should end.
   */
  expected_outcome?: string;
  /**
   * The messages of the conversation, or of its opening, in order.
   */
  turns?: Turn[];
  /**
   * Who the user is and how they behave.
   */
  persona?: Persona;
  /**
   * The older name of persona.characteristics. If both are given, they match.
   */
  user_description?: string;
  /**
   * The facts that the conversation rests on.
   */
  context?: string[];
  /**
   * The tool calls that the application should make in the conversation.
   */
  expected_tools?: ToolCall[];
  /**
   * An identifier for this record that stays the same when it is edited.
   */
  id?: string;
  /**
   * A short label for this record, shown in reports.
   */
  name?: string;
  /**
   * Notes for the people who keep the dataset.
   */
  comments?: string;
  /**
   * Anything else about this record, as a JSON object.
   */
  additional_metadata?: {
    [k: string]: unknown;
  };
  /**
   * Further columns, by name. Every value is text.
   */
  custom_column_key_values?: {
    [k: string]: string;
  };
  /**
   * What the application must and must not do.
   */
  expectations?: Expectations;
  /**
   * The label, or list of labels, that each classifier should give, by the classifier's name.
   */
  expected_labels?: {
    [k: string]: string | string[];
  };
  [k: string]: unknown;
}
/**
 * One message of a conversation.
 */
export interface Turn {
  /**
   * Who speaks in this turn.
   */
  role: "user" | "assistant";
  /**
   * What is said in this turn.
   */
  content: string;
  /**
   * Which user speaks, when there are several.
   */
  user_id?: string;
  /**
   * What was retrieved for this turn. A chunk is text, or has a context and source.
   */
  retrieval_context?: (RetrievedChunk | string)[];
  /**
   * The tool calls made in this turn.
   */
  tools_called?: ToolCall[];
  /**
   * The MCP tools called in this turn, usually with name, args and result.
   */
  mcp_tools_called?: {
    [k: string]: unknown;
  }[];
  /**
   * The MCP resources read in this turn, usually with uri and result.
   */
  mcp_resources_called?: {
    [k: string]: unknown;
  }[];
  /**
   * The MCP prompts called in this turn, usually with name and result.
   */
  mcp_prompts_called?: {
    [k: string]: unknown;
  }[];
  /**
   * Anything else about this turn, as a JSON object.
   */
  metadata?: {
    [k: string]: unknown;
  };
  /**
   * The turn's sound, usually a url, or dataBase64 and mimeType.
   */
  audio?: {
    [k: string]: unknown;
  };
  /**
   * How many milliseconds passed before this reply.
   */
  latency_ms?: number;
  /**
   * Whether this turn was cut short.
   */
  interrupted?: boolean;
  /**
   * The voice provider's own transcript of this turn.
   */
  provider_transcript?: string;
  [k: string]: unknown;
}
export interface Persona {
  /**
   * Who the user is and how they talk.
   */
  characteristics: string;
  /**
   * What the user is called.
   */
  name?: string;
  /**
   * Further details about the user, as a JSON object.
   */
  metadata?: {
    [k: string]: unknown;
  };
  /**
   * Whether the user opens a call.
   */
  speaks_first?: boolean;
  /**
   * Whether the user stays silent during a call.
   */
  muted?: boolean;
  /**
   * The text-to-speech voice that speaks for the user.
   */
  voice?: string;
  /**
   * Whether speech is recognised in several languages.
   */
  multilingual_stt?: boolean;
  /**
   * How many seconds of silence pass before the user hangs up.
   */
  hold_timeout?: number;
  /**
   * The sound played under the user's speech.
   */
  background_noise?: BackgroundNoise;
  /**
   * When the user talks over the agent.
   */
  interruption_behavior?: InterruptionBehavior;
  [k: string]: unknown;
}
export interface BackgroundNoise {
  /**
   * The name of the sound file to play.
   */
  audio: string;
  /**
   * How loud the sound is, from 0 to 1.
   */
  volume?: number;
  [k: string]: unknown;
}
export interface InterruptionBehavior {
  /**
   * What the user does when both talk at once.
   */
  overlap?: "yield" | "adaptive" | "insist";
  /**
   * How often the user cuts in.
   */
  frequency?: "rare" | "normal" | "frequent";
  /**
   * How many agent turns pass between interruptions: a number, or [fewest, most].
   */
  every?: number | [number, number];
  [k: string]: unknown;
}
