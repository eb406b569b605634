// The rule of overwriting (docs/reference/rules.md): --overwrite replaces goldens, and losing anything more needs --force.

import { createInterface } from "node:readline";
import { GOLDEN } from "../generated/shapes.js";
import { showCount } from "../problems.js";
import { kindOf } from "../records.js";
import { goldensOf, type AnyGolden, type Input } from "./input.js";
import { Refusal, fileError, plural, safe, type FileProblem } from "./terminal.js";

export function refuse(file: string, reason: string, option = "--force"): never {
  const message = `${reason}; write to another file, or replace this one with ${option}`;
  throw new Refusal([fileError(file, "lossy-rewrite", message)]);
}

/** Throws a Refusal unless the file may be replaced with `count` goldens. */
export async function requireReplaceable(old: Input, count: number, mayOverwrite: boolean): Promise<void> {
  const held = await countOnlyGoldens(old);
  if (!held) return;
  const holds = `holds ${plural(held, "golden")}`;
  if (!count) refuse(old.name, `the file ${holds}, and there are none to write`);
  const change = `${holds}, which would be replaced with ${showCount(count)}`;
  if (mayOverwrite || (await confirm(`${old.name} ${change}. Overwrite it?`))) return;
  refuse(old.name, `the file ${change}`, "--overwrite");
}

/** Refuses a file that holds anything more. */
async function countOnlyGoldens(old: Input): Promise<number> {
  const warnings: FileProblem[] = [];
  let count = 0;
  let first: AnyGolden | undefined;
  try {
    for await (const golden of goldensOf(old, warnings)) {
      first ??= golden;
      count++;
    }
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    refuse(old.name, `the file does not read as a dataset (${error.problems[0]?.code ?? ""})`);
  }
  const isLone = count === 1 && warnings.some(({ code }) => code === "container");
  if (isLone && first && mayBeSettings(first)) refuse(old.name, "the file does not read as a dataset");
  const outside = warnings.find(({ code }) => code === "outside-data");
  if (outside) {
    refuse(old.name, `the file holds more than goldens${outside.line ? ` on line ${outside.line}` : ""} (${outside.message})`);
  }
  return count;
}

/** Other programs' settings have keys such as "input" too. */
function mayBeSettings(golden: AnyGolden): boolean {
  const hasUnknownKey = Object.keys(golden).some((key) => !GOLDEN.fields.has(key));
  return kindOf(golden) === "single-turn" && !golden.expected_output && hasUnknownKey;
}

async function confirm(question: string): Promise<boolean> {
  if (!process.stdin.isTTY || !process.stderr.isTTY || !process.stdin.readable) return false;
  process.stderr.write(`${safe(question)} [y/N]: `);
  const answers = createInterface({ input: process.stdin });
  const answer = await answers[Symbol.asyncIterator]().next();
  answers.close();
  return !answer.done && /^\s*y(es)?\s*$/i.test(answer.value);
}
