// `goldenspec/deepeval`: to and from the objects and the files of DeepEval's TypeScript SDK.

import type * as dataset from "deepeval/dataset";
import type * as testCase from "deepeval/testCase";
import { readMarker } from "../forms.js";
import { isConversationalGolden, parse, stringify, type ConversationalGolden, type Golden } from "../index.js";
import { formatJson } from "../json/format.js";
import { Fault, type Code, type Path } from "../problems.js";
import { kindOf } from "../records.js";
import { Report } from "../report.js";
import { isArray, type PlainObject } from "../values.js";
import { handOver, takeBack } from "./attachments.js";
import { GOLDENS, TEST_CASES } from "./classes.js";
import { toOurs, toTheirs } from "./objects.js";

type Ours = Golden | ConversationalGolden;
type Theirs = dataset.Golden | dataset.ConversationalGolden | testCase.LLMTestCase | testCase.ConversationalTestCase;

/** The type of the result follows the kind of the argument, and is an array for many. */
type TheirsFor<Given, IsTestCase> =
  Given extends Iterable<infer Item> ? TheirsFor<Item, IsTestCase>[]
  : Given extends Golden ? (IsTestCase extends true ? testCase.LLMTestCase : dataset.Golden)
  : IsTestCase extends true ? testCase.ConversationalTestCase : dataset.ConversationalGolden;
type OursFor<Given> = Given extends Iterable<infer Item> ? OursFor<Item>[] : Given extends { input: string } ? Golden : ConversationalGolden;

export interface Options<IsTestCase extends boolean = boolean> {
  testCase?: IsTestCase;
  /** Lets placeholders name files. DeepEval sends a judge any such file, looking from the working directory. */
  trustAttachments?: boolean;
}

/**
 * DeepEval's golden, or with `testCase` its test case, for one golden or for each of many. What DeepEval
 * has no place for is remembered for `fromDeepEval`. The result shares nothing with the argument.
 */
export function toDeepEval<Given extends Ours | Iterable<Ours>, IsTestCase extends boolean = false>(
  given: Given,
  options?: Options<IsTestCase>,
): TheirsFor<Given, IsTestCase>;
export function toDeepEval(given: Ours | Iterable<Ours>, options: Options = {}): unknown {
  const counterparts = options.testCase ? TEST_CASES : GOLDENS;
  return oneOrMany(given, (goldens) =>
    canonical(goldens).map((golden, index) => {
      try {
        handOver(golden, options.trustAttachments ?? false);
        return toTheirs(golden, counterparts[kindOf(golden)]);
      } catch (error) {
        if (error instanceof Fault) refuse(error.code, error.message, [index, ...error.path]);
        return refuse("invalid-value", `DeepEval refuses this: ${(error as Error).message}`, [index]);
      }
    }),
  );
}

/**
 * The golden for one of DeepEval's goldens or test cases, or for each of many. An attribute that only
 * DeepEval has, such as `tags`, becomes an unknown key. The result shares nothing with the argument.
 */
export function fromDeepEval<Given extends Theirs | Iterable<Theirs>>(given: Given): OursFor<Given>;
export function fromDeepEval(given: unknown): unknown {
  return oneOrMany(given, (objects) => {
    const records = canonical(objects.map(recordOf));
    records.forEach(takeBack);
    return records;
  });
}

const COUNTERPARTS = [...Object.entries(GOLDENS), ...Object.entries(TEST_CASES)];

function recordOf(theirs: unknown, index: number): PlainObject {
  const [kind, counterpart] =
    COUNTERPARTS.find(([, { Class }]) => Class && theirs instanceof Class) ??
    refuse("wrong-type", "expected an instance of one of DeepEval's goldens or test cases", [index]);
  const record = toOurs(theirs as object, counterpart);
  if (kind === "multi-turn" && !record.scenario) {
    refuse("missing-field", "a multi-turn golden needs a scenario", [index, "scenario"]);
  }
  return record;
}

/**
 * Like `stringify`, but a chunk with a source is a marker, the only form in which the SDK's loaders
 * take one. The file reads back as the same goldens. A chunk that no marker can hold is refused.
 */
export function stringifyForDeepEval(goldens: Iterable<Ours>, options: { format: "json" | "jsonl" }): string {
  const format: string = options.format;
  if (format !== "json" && format !== "jsonl") refuse("unknown-format", "the format is json or jsonl", []);
  const records = canonical([...goldens]);
  for (const [index, record] of records.entries()) {
    if (!isConversationalGolden(record)) markChunks(record, [index]);
    else for (const [at, turn] of (record.turns ?? []).entries()) markChunks(turn, [index, "turns", at]);
  }
  return format === "json" ? `${formatJson(records, "\n")}\n` : records.map((record) => `${formatJson(record)}\n`).join("");
}

function markChunks(holder: PlainObject, path: Path): void {
  if (!isArray(holder.retrieval_context)) return;
  holder.retrieval_context = holder.retrieval_context.map((chunk, index) => {
    if (typeof chunk === "string") return chunk;
    const { source = "", context } = chunk as { source?: string; context: string };
    const marker = `deepeval_source=${source},deepeval_context=${context}`;
    if (formatJson(readMarker(marker)) === formatJson(chunk)) return marker;
    return refuse("unwritable", "DeepEval's files cannot hold this chunk; use toDeepEval", [...path, "retrieval_context", index]);
  });
}

/** Checked copies. Writing and reading gives them the canonical form that a file would. */
function canonical(records: unknown[]): PlainObject[] {
  return parse(stringify(records as Ours[], { format: "jsonl" }), { format: "jsonl", onWarning: () => undefined });
}

function oneOrMany(given: unknown, convert: (items: unknown[]) => unknown[]): unknown {
  const isMany = typeof given === "object" && given !== null && Symbol.iterator in given;
  return isMany ? convert([...(given as Iterable<unknown>)]) : convert([given])[0];
}

function refuse(code: Code, message: string, path: Path): never {
  const report = new Report();
  report.add({ code, message, path }, undefined, path[0] as number | undefined);
  throw report.toError();
}
