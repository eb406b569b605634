// `goldenspec validate`, and its problems as text, JSON or GitHub annotations.

import { existsSync, statSync } from "node:fs";
import { relative, sep } from "node:path";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { DOUBTS, TOLERATED } from "../problems.js";
import { goldensOf, inputOf, type Input } from "./input.js";
import { parseOptions, requireOneStdin } from "./options.js";
import * as terminal from "./terminal.js";
import { Failure, Refusal, headline, plural, safe, say, type FileProblem } from "./terminal.js";

const STYLES = ["full", "concise", "json", "github"];
// Python's own warnings may be ignored too, so that one command line serves both packages.
const PYTHON_WARNINGS = `
  blank-chunk blank-input conflicting-outputs deepeval-differs duplicate-golden duplicate-id few-goldens left-behind
  missing-attachment near-duplicate no-id no-match not-a-number not-held other-layout out-of-bounds passed-over placeholder
  service-edit skipped unused-answer unused-map unused-path unused-require
`.trim().split(/\s+/);
const WARNINGS = [...DOUBTS, ...TOLERATED, ...PYTHON_WARNINGS].sort();
const WIDTH_OF_A_LOG = 100;

export async function validate(args: string[]): Promise<number> {
  const { values, positionals } = parseOptions(args, {
    ignore: { type: "string", multiple: true },
    strict: { type: "boolean" },
    "no-strict": { type: "boolean" },
    output: { type: "string" },
  });
  const { output: style = "full" } = values;
  if (!STYLES.includes(style)) throw new Failure(`--output is one of ${STYLES.join(", ")}, not "${style}"`);
  if (!positionals.length) throw new Failure("Missing argument 'PATH...'.");
  requireOneStdin(positionals);
  const files = [...new Set(positionals)];
  const isStrict = Boolean(values.strict && !values["no-strict"]);
  const ignored = (values.ignore ?? []).flatMap((codes) => codes.split(",")).map((code) => code.trim());
  const wrong = ignored.find((code) => code && !WARNINGS.includes(code));
  if (wrong) throw new Failure(`cannot ignore "${wrong}"; only warnings can be ignored: ${WARNINGS.join(", ")}`);

  const everything: FileProblem[] = [];
  for (const path of files) {
    const { problems, lines } = await check(path, values.from, style === "full");
    for (const problem of problems) {
      if (ignored.includes(problem.code)) continue;
      everything.push(problem);
      if (style === "full") printInFull(problem, lines?.get(problem.line));
      if (style === "concise") say(headline(problem));
      if (style === "github") printAnnotation(problem);
    }
  }
  if (style === "json") terminal.sayJson({ files, problems: everything.map(withEveryAttribute) });
  const total = summary(everything, files.length, isStrict);
  if (style === "full") say(total);
  // GitHub shows ten annotations of each kind, so the total is of a kind of its own.
  if (style === "github" && everything.length) process.stdout.write(`::notice title=goldenspec::${total}\n`);
  if (style === "full" || isStrict) say(`Looking for duplicates and blanks ${terminal.NEEDS_PYTHON}.`, process.stderr);
  return terminal.exitStatus(everything, isStrict);
}

/** A file's problems, and if `showsLines` the start of each line that has one. */
async function check(path: string, format: string | undefined, showsLines: boolean) {
  try {
    const input = inputOf(path, format);
    if (showsLines && (path === "-" || !statSync(path).isFile())) {
      const bytes = await buffer(input.open()); // A pipe cannot be read twice.
      input.open = () => Readable.from(bytes);
    }
    const problems = await problemsOf(input);
    return { problems, lines: showsLines ? await linesOf(input, problems) : undefined };
  } catch (error) {
    if (error instanceof Refusal) return { problems: error.problems };
    return { problems: [terminal.fileError(path, "unreadable", terminal.explainSystemError(error))] };
  }
}

async function problemsOf(input: Input): Promise<FileProblem[]> {
  let problems: FileProblem[] = [];
  try {
    const goldens = goldensOf(input, problems);
    while (!(await goldens.next()).done);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    problems = [...problems, ...error.problems];
  }
  // A program may load a file with a merge's marks, but such a file is not valid.
  for (const problem of problems) {
    if (problem.code === "merge-mark") Object.assign(problem, { code: "merge-conflict", severity: "error" });
  }
  return problems.sort((first, second) => (first.line ?? 0) - (second.line ?? 0));
}

async function linesOf(input: Input, problems: FileProblem[]): Promise<Map<number | undefined, string>> {
  const wanted = new Set(problems.flatMap(({ line }) => line ?? []));
  const lines = new Map<number, string>();
  if (!wanted.size) return lines;
  // As Latin-1 the file has no U+2028, at which some versions of Node would end a line.
  const stream = Readable.from(input.open(), { objectMode: false, encoding: "latin1" });
  let number = 0;
  for await (const line of createInterface({ input: stream, crlfDelay: Infinity })) {
    if (wanted.has(++number)) lines.set(number, new TextDecoder().decode(Buffer.from(line.slice(0, 1024), "latin1")));
    if (lines.size === wanted.size) break;
  }
  stream.destroy();
  return lines;
}

function printInFull(problem: FileProblem, line: string | undefined): void {
  say(headline(problem));
  if (line) {
    const number = String(problem.line);
    const room = Math.max(process.stdout.columns || WIDTH_OF_A_LOG, 40) - number.length - 4;
    const whole = Array.from(safe(line));
    const shown = whole.length > room ? `${whole.slice(0, room - 3).join("")}...` : whole.join("");
    say(` ${number} | ${shown}`);
    say(` ${" ".repeat(number.length)} | ${"^".repeat(Math.min(whole.length, room))}`);
  }
  say("");
}

function printAnnotation(problem: FileProblem): void {
  const { severity, code, file, line } = problem;
  // GitHub looks for the file from the repository's root, wherever the step runs.
  const path = existsSync(file) ? relative(process.env.GITHUB_WORKSPACE ?? ".", file).replaceAll(sep, "/") : file;
  const place = `file=${safe(path).replace(/[%:,]/g, encodeURIComponent)}${line ? `,line=${line}` : ""}`;
  process.stdout.write(`::${severity} ${place},title=goldenspec ${code}::${safe(headline(problem)).replaceAll("%", "%25")}\n`);
}

function withEveryAttribute({ code, severity, message, file, line, record, path, count, lines }: FileProblem) {
  return { code, severity, message, file, line: line ?? null, record: record ?? null, path, column: null, count, lines };
}

function summary(problems: FileProblem[], fileCount: number, isStrict: boolean): string {
  const counts = { error: 0, warning: 0 };
  for (const { severity, count } of problems) counts[severity] += count;
  const tally = Object.entries(counts).flatMap(([severity, count]) => (count ? plural(count, severity) : []));
  const text = `${tally.join(" and ") || "No problems"} in ${plural(fileCount, "file")}.`;
  const failsOnWarnings = isStrict && counts.warning && !counts.error;
  return failsOnWarnings ? `${text} In strict mode warnings fail; fix them, or use --ignore CODE.` : text;
}
