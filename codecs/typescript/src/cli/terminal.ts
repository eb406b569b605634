// Prints so that text from a dataset stays text, in a terminal or a CI log.

import { formatProblem, printable, showCount, type Problem } from "../problems.js";

/** A problem with its file. The commands have a few codes that the library has not. */
export type FileProblem = Omit<Problem, "code"> & { code: string; file: string };

/** The data has errors, or a file may not be replaced. */
export class Refusal extends Error {
  constructor(readonly problems: FileProblem[]) {
    super(problems[0]?.message);
  }
}

/** The command could not do its work, for a reason outside the data. */
export class Failure extends Error {}

export const NEEDS_PYTHON = "needs the goldenspec command of the Python package";

// CI runners obey a line that starts with ::, and ##[...] or ##vso[...] anywhere in one.
const INLINE_COMMAND = /(?<=##|##vso)\[/gi;

export const safe = (text: string) => printable(text).replace(INLINE_COMMAND, "\\[");

export function say(line: string, stream: NodeJS.WriteStream = process.stdout): void {
  stream.write(`${safe(line).replace(/^(\s*)(?=::)/, "$1\\")}\n`);
}

/** All ASCII, so that it holds no control codes. */
export function sayJson(value: unknown): void {
  const escape = (char: string) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const json = JSON.stringify(value, null, 2);
  process.stdout.write(`${json.replace(/[\x7f-\uffff]/g, escape).replace(INLINE_COMMAND, escape)}\n`);
}

export const headline = (problem: FileProblem) => formatProblem(problem as Problem, problem.file);

export function fileError(file: string, code: string, message: string): FileProblem {
  return { code, severity: "error", message, file, path: "", count: 1, lines: [] };
}

export function exitStatus(problems: FileProblem[], isStrict = false): number {
  if (problems.some(({ code }) => code === "unknown-format" || code === "unreadable")) return 2;
  return Number(problems.some(({ severity }) => isStrict || severity === "error"));
}

const SYSTEM_ERRORS: Partial<Record<string, string>> = {
  ENOENT: "No such file or directory; check the path",
  EISDIR: "Is a directory; name a file in it",
  EACCES: "Permission denied; check its permissions",
};

/** Lets any error but one of the operating system go on its way. */
export function explainSystemError(error: unknown): string {
  const { syscall, code = "", message } = error as NodeJS.ErrnoException;
  if (!syscall) throw error;
  return SYSTEM_ERRORS[code] ?? message;
}

export const plural = (count: number, noun: string) => `${showCount(count)} ${noun}${count === 1 ? "" : "s"}`;
