// Problems (SPEC sections 7 and 8), and how their messages show a user's values.

type ErrorCode =
  | "unknown-format"
  | "invalid-encoding"
  | "invalid-json"
  | "invalid-csv"
  | "extra-cell"
  | "duplicate-key"
  | "duplicate-column"
  | "missing-field"
  | "wrong-type"
  | "invalid-value"
  | "persona-conflict"
  | "mixed-kinds"
  | "ambiguous"
  | "too-deep"
  | "too-large"
  | "unwritable"
  | "reserved-key";

/** The records may not be what the file's author meant, so every reader is warned. */
export const DOUBTS = [
  "both-kinds",
  "broken-array",
  "broken-marker",
  "cut-table",
  "merge-mark",
  "nan",
  "near-miss",
  "odd-row",
  "outside-data",
  "spaced-pipe",
  "unsplit-pipe",
] as const;

/** The meaning is certain and only the form is not the core's, so only a validator is warned. */
export const TOLERATED = [
  "bare-tool",
  "container",
  "dialect",
  "number-as-text",
  "python-literal",
  "spelling",
  "text-as-value",
  "wrapper",
] as const;

export type Code = ErrorCode | (typeof DOUBTS)[number] | (typeof TOLERATED)[number];

export interface Problem {
  code: Code;
  /** A file with only warnings can be read. */
  severity: "error" | "warning";
  message: string;
  /** The line of the file, from 1. A problem in writing has none. */
  line?: number;
  /** The index of the record, from 0. A problem of the file as a whole has none. */
  record?: number;
  /** The field, such as `turns[0].role`. In writing, it starts with the record's index. */
  path: string;
  /** A cause that repeats is one problem. This says how often it occurs. */
  count: number;
  /** The first lines on which a repeated cause occurs. */
  lines: number[];
}

export type Path = (string | number)[];

/** A problem, before it is known where in the file it is. */
export interface Finding {
  code: Code;
  message: string;
  path?: Path;
  /** Where in the JSON text that was parsed, if the parser found it. */
  offset?: number;
}

/** A finding that stops the reading or writing of a record, or of the file. */
export class Fault extends Error implements Finding {
  constructor(
    readonly code: Code,
    message: string,
    readonly path: Path = [],
    readonly offset?: number,
  ) {
    super(message);
  }
}

/** Lets any error but a Fault go on its way. */
export function asFault(error: unknown): Fault {
  if (error instanceof Fault) return error;
  throw error;
}

/** Thrown for a dataset that cannot be read or written. Its problems are its errors, in the order of their lines. */
export class DatasetError extends Error {
  override name = "DatasetError";
  readonly problems: Problem[];

  constructor(problems: Problem[]) {
    const more = problems.length > 1 ? [`and ${problems.length - 1} more`] : [];
    super([...problems.slice(0, 1).map(describe), ...more].join(", "));
    this.problems = problems;
  }
}

/** A problem in one sentence, for a program that does not know the file's name. */
export function describe({ code, line, path, message }: Problem): string {
  return `${line === undefined ? "" : `line ${line}: `}${path && `${path}: `}${message} (${code})`;
}

/** A problem as the commands print it: `goldens.csv:3: error[wrong-type] input: expected text, found true`. */
export function formatProblem({ code, severity, message, line, record, path }: Problem, file = "<data>"): string {
  const place = line === undefined ? (record === undefined ? "" : `: goldens[${record}]`) : `:${line}`;
  const field = line === undefined ? path.replace(/^\[\d+\]\.?/, "") : path; // The place has the index already.
  return `${printable(file)}${place}: ${severity}[${code}]${field && ` ${field}:`} ${message}`;
}

export function formatPath(path: Path): string {
  const isPlain = (step: string | number) => typeof step === "string" && /^[\p{L}\p{N}_ -]{1,40}$/u.test(step);
  return path
    .map((step) => (isPlain(step) ? `.${step}` : `[${show(step)}]`))
    .join("")
    .replace(/^\./, "");
}

const SHORT_ESCAPES: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

/** Escapes whatever a terminal would act on or hide. */
export function printable(text: string): string {
  return text.replace(/(?! )[\p{C}\p{Z}]/gu, (character) => {
    const hex = (character.codePointAt(0) ?? 0).toString(16);
    const [letter, width] = hex.length <= 2 ? ["x", 2] : hex.length <= 4 ? ["u", 4] : ["U", 8];
    return SHORT_ESCAPES[character] ?? `\\${letter}${hex.padStart(width, "0")}`;
  });
}

const LONGEST_SHOWN = 60;
const MOST_SHOWN = 12;

/** A value as a message names it: short, and safe to print. */
export function show(value: unknown): string {
  if (typeof value === "object" && value !== null) return Array.isArray(value) ? "an array" : "an object";
  if (typeof value !== "string") return String(value).length > LONGEST_SHOWN ? "a very long number" : String(value);
  const start = Array.from(value.slice(0, 2 * LONGEST_SHOWN))
    .slice(0, LONGEST_SHOWN)
    .join("");
  return `"${printable(start)}${start === value ? "" : "..."}"`;
}

export function showAll(values: unknown[]): string {
  const more = values.length > MOST_SHOWN ? ` and ${values.length - MOST_SHOWN} more` : "";
  return values.slice(0, MOST_SHOWN).map(show).join(", ") + more;
}

export const showCount = (count: number) => String(count).replace(/\B(?=(\d{3})+$)/g, ",");
