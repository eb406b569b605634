// How long the TypeScript package takes to parse JSONL, as a multiple of JSON.parse on each line.
// Build the package first. Each time is the least CPU time of 15 alternating runs on the same text.

import { parse } from "../codecs/typescript/dist/index.js";

const RUNS = 15;
const ASCII = "the a of to your order account refund parcel invoice policy, within 2024 days: please".split(" ");
const VOCABULARIES = { ASCII, "non-ASCII": [...ASCII, "café", "“quoted”", "配送", "возврат", "🙂"] };

let seed = 1;
const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
const times = (count, make) => Array.from({ length: count }, make);

function shapesOf(words) {
  const text = (count) => times(count, () => words[below(words.length)]).join(" ");
  const short = () => ({ input: text(10), expected_output: text(14) });
  const tool = () => ({
    name: "search",
    input_parameters: { query: text(4), limit: below(50) },
    output: { ok: true, score: (below(998) + 1) / 1000 },
  });
  const rag = () => ({ ...short(), context: [text(45)], retrieval_context: times(5, () => text(45)) });
  const agent = () => ({ ...short(), tools_called: times(3, tool), expected_tools: times(2, tool) });
  const lines = (count, make) => times(count, () => JSON.stringify(make()));
  return {
    short: lines(40000, short),
    RAG: lines(5000, rag),
    agent: lines(5000, agent),
    "agent, each with a 1.0": lines(5000, agent).map((line) => line.replace(/"score":[0-9.]+/, '"score":1.0')),
  };
}

function milliseconds(work) {
  const start = process.cpuUsage();
  work();
  const { user, system } = process.cpuUsage(start);
  return (user + system) / 1000;
}

for (const [vocabulary, words] of Object.entries(VOCABULARIES)) {
  for (const [shape, lines] of Object.entries(shapesOf(words))) {
    const text = lines.join("\n");
    let [bare, ours] = [Infinity, Infinity];
    for (let run = 0; run < RUNS; run++) {
      bare = Math.min(bare, milliseconds(() => text.split("\n").map((line) => JSON.parse(line))));
      ours = Math.min(ours, milliseconds(() => parse(text, { format: "jsonl" })));
    }
    console.log(`${shape} (${vocabulary}): ${(ours / bare).toFixed(1)}x, ${ours.toFixed(0)} ms for ${lines.length} records`);
  }
}
