// Compiled as an ES module, as CommonJS and for a bundler.

import type { ConversationalGolden as TheirConversation, Golden as TheirGolden } from "deepeval/dataset";
import type { ConversationalTestCase, LLMTestCase } from "deepeval/testCase";
import { parse, type ConversationalGolden, type Dataset, type Golden } from "goldenspec";
import { fromDeepEval, toDeepEval } from "goldenspec/deepeval";

const singles = parse("", { format: "jsonl", kind: "single-turn" });
const multis = parse("", { format: "jsonl", kind: "multi-turn" });
const either = parse("", { format: "jsonl" });

export const goldens: TheirGolden[] = toDeepEval(singles);
export const conversations: TheirConversation[] = toDeepEval(multis);
export const mixed: (TheirGolden | TheirConversation)[] = toDeepEval(either);
export const testCase: LLMTestCase = toDeepEval({ input: "a" }, { testCase: true });
export const testCases: ConversationalTestCase[] = toDeepEval(multis, { testCase: true });
export const single: Golden = fromDeepEval(testCase);
export const back: ConversationalGolden[] = fromDeepEval(testCases);
export const both: (Golden | ConversationalGolden)[] = fromDeepEval(mixed);
export const again = (dataset: Dataset): Dataset => fromDeepEval(toDeepEval(dataset));

// @ts-expect-error
export const notATestCase: LLMTestCase[] = toDeepEval(singles);
// @ts-expect-error
export const otherKind: Golden[] = fromDeepEval(conversations);
// @ts-expect-error
toDeepEval({ question: "a" });
