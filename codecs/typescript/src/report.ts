// Gathers the problems of one file, with each repeated cause as one problem.

import {
  DOUBTS,
  DatasetError,
  TOLERATED,
  formatPath,
  showCount,
  type Code,
  type Finding,
  type Problem,
} from "./problems.js";

/** Errors of one cause are listed one by one while there are no more than this. */
const LISTED_APART = 20;
const LINES_NAMED = 5;
const WARNINGS = new Set<Code>([...DOUBTS, ...TOLERATED]);

interface Cause {
  examples: [Problem, ...Problem[]];
  count: number;
}

export class Report {
  hasErrors = false;
  private readonly causes = new Map<string, Cause>();
  private readonly unwanted: Set<Code>;

  constructor(allWarnings = false) {
    this.unwanted = new Set(allWarnings ? [] : TOLERATED);
  }

  /** What belongs to no record is told once. A line may be slow to find, so it is asked for only if it is shown. */
  add(finding: Finding, lineOf?: (finding: Finding) => number, record?: number): void {
    const { code, message, path = [] } = finding;
    if (this.unwanted.has(code)) return;
    const severity = WARNINGS.has(code) ? "warning" : "error";
    this.hasErrors ||= severity === "error";
    const example = (): Problem => ({
      code,
      severity,
      message,
      line: lineOf?.(finding),
      record,
      path: formatPath(path),
      count: 1,
      lines: [],
    });

    // Cases have one cause if they differ only in their indexes, and in the values that their messages show.
    const wording = record === undefined ? message : message.replace(/".*"|[-+.\d]+/g, "");
    const key = JSON.stringify([code, wording, path.filter((step) => typeof step === "string")]);
    const cause = this.causes.get(key);
    if (!cause) this.causes.set(key, { examples: [example()], count: 1 });
    else if (record !== undefined && ++cause.count <= LISTED_APART) cause.examples.push(example());
  }

  /** In the order of their lines. */
  problems(): Problem[] {
    return [...this.causes.values()]
      .flatMap((cause) => (isOneProblem(cause) ? summary(cause) : cause.examples))
      .sort(byPlace);
  }

  toError(): DatasetError {
    return new DatasetError(this.problems().filter(({ severity }) => severity === "error"));
  }
}

const byPlace = (first: Problem, second: Problem) =>
  (first.line ?? 0) - (second.line ?? 0) || (first.record ?? 0) - (second.record ?? 0);

function isOneProblem({ examples: [{ code, severity }], count }: Cause): boolean {
  return count > (severity === "warning" || code === "mixed-kinds" ? 1 : LISTED_APART);
}

function summary({ examples, count }: Cause): Problem {
  const [first] = examples.sort(byPlace);
  const lines = [...new Set(examples.flatMap(({ line }) => line ?? []))].slice(0, LINES_NAMED);
  const where = lines.length ? `, first on line${lines.length > 1 ? "s" : ""} ${lines.join(", ")}` : "";
  return { ...first, message: `${first.message} (${showCount(count)} times${where})`, count, lines };
}
