// Problems (SPEC section 7).

export type Code =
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

export interface Problem {
  code: Code;
  /** The line of the file, from 1. A problem in writing has none. */
  line?: number;
  /** The field, such as `turns[0].role`. In writing, it starts with the record's index. */
  path: string;
  message: string;
}

export type Path = (string | number)[];

/** Thrown for a dataset that cannot be read or written. Its problems are in the order of their lines. */
export class DatasetError extends Error {
  override name = "DatasetError";
  readonly problems: Problem[];

  constructor(problems: Problem[]) {
    const more = problems.length > 1 ? [`and ${problems.length - 1} more`] : [];
    super([...problems.slice(0, 1).map(describe), ...more].join(", "));
    this.problems = problems;
  }
}

function describe({ code, line, path, message }: Problem): string {
  return `${line === undefined ? "" : `line ${line}: `}${path && `${path}: `}${message} (${code})`;
}

/** A problem within one record, before its line is known. */
export class Fault extends Error {
  constructor(
    readonly code: Code,
    message: string,
    readonly path: Path = [],
    /** Where in the JSON text that was parsed, if the parser found it. */
    readonly offset?: number,
  ) {
    super(message);
  }

  toProblem(line?: number): Problem {
    return { code: this.code, line, path: formatPath(this.path), message: this.message };
  }
}

/** Lets any error but a Fault go on its way. */
export function asFault(error: unknown): Fault {
  if (error instanceof Fault) return error;
  throw error;
}

function formatPath(path: Path): string {
  const steps = path.map((step) => (/^[A-Za-z_]\w*$/.test(String(step)) ? `.${step}` : `[${JSON.stringify(step)}]`));
  return steps.join("").replace(/^\./, "");
}
