// A JSON parser that loses nothing, and says where a fault is (json.syntax, json.duplicate).

import { MAX_DEPTH, MAX_INTEGER_LENGTH, tooDeep } from "../limits.js";
import { endOfContent, skipWhitespace } from "../lines.js";
import { isFloatSpelling, numberAt, parseNumber } from "../numbers.js";
import { Fault, type Finding, type Path } from "../problems.js";
import { has, keepItems, keepKeyOrder, put, type Key, type PlainObject } from "../values.js";

export interface Parsed {
  /** `isWholeFloat(parsed, "value")` tells 1.0 from 1. */
  value: unknown;
  /** What did not stop the parser, such as a repeated key, since broken syntax further on outranks it. */
  findings: readonly Finding[];
  /** The JSON, if it was parsed from any. */
  text?: string;
  /** The text's `locator`, once one has been needed. */
  offsetOf?: (path: Path) => number;
}

export interface ExactOptions {
  /** Filled with the offset at which each value starts, by its container and key. */
  starts?: Map<unknown, Map<Key, number>>;
  /** Lets through what no file may hold: a lone surrogate, 1e999, and anything past a limit. */
  unchecked?: boolean;
}

export const NAN: Finding = { code: "nan", message: "NaN is not JSON, and is read as null; write null" };
export const ENDS_TOO_SOON = "the JSON ends too soon; a closing quote or bracket is missing";
export const EXPECTED_COMMA = 'expected a comma or a closing bracket; a " in text is written \\"';
export const MORE_TEXT = "more text follows the JSON value; remove it, or give each record its own line";
export const CODE_FENCE = "the data is inside a Markdown code fence; delete the lines that start with ```";
export const MERGE_CONFLICT = "a merge conflict starts here; resolve it";
export const TRAILING_COMMA = "JSON allows no comma before a closing bracket; remove it";
const OUT_OF_RANGE = "a number is too large, or a \\u escape is half of a surrogate pair; correct it";

/** What people leave in JSON, each with its own advice. */
const DEBRIS: [RegExp, string][] = [
  [/^```/, CODE_FENCE],
  [/^<<<<<<< /, MERGE_CONFLICT],
  [/^-?Infinity/, "Infinity is not JSON; write null or a number"],
  [/^\/[/*]/, "JSON has no comments; remove this one"],
  [/^\ufeff/, "a byte order mark stands here, as in joined files; remove it"],
];

const WORDS = [["true", true], ["false", false], ["null", null], ["NaN", null]] as const;
// eslint-disable-next-line no-control-regex -- JSON forbids these characters in a string
const STRING_STOP = /["\\\x00-\x1f]/g;
const ESCAPE = /\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4})/y;

/** `depth` is that of the outermost value, where a record's is 1. Broken syntax throws a Fault. */
export function parseExactly(text: string, depth: number, options: ExactOptions = {}): Parsed {
  return new Parser(text, depth, options).parse();
}

/** The message for broken syntax at an offset. */
export function explain(text: string, at: number, otherwise: string): string {
  return DEBRIS.find(([start]) => start.test(text.slice(at, at + 10)))?.[1] ?? otherwise;
}

class Parser {
  private at = 0;
  private readonly path: Path = [];
  private readonly findings: Finding[] = [];

  constructor(
    private readonly text: string,
    private readonly depth: number,
    private readonly options: ExactOptions,
  ) {}

  parse(): Parsed {
    const parsed = { value: undefined, findings: this.findings, text: this.text };
    this.valueInto(parsed, "value");
    if (this.peek() !== undefined) throw this.broken(MORE_TEXT);
    return parsed;
  }

  private valueInto(container: object, key: Key): void {
    const first = this.peek();
    const { starts } = this.options;
    starts?.set(container, (starts.get(container) ?? new Map<Key, number>()).set(key, this.at));
    if (first === '"') put(container, key, this.string());
    else if (first === "{") put(container, key, this.object());
    else if (first === "[") put(container, key, this.array());
    else this.scalarInto(container, key);
  }

  private object(): PlainObject {
    const object: PlainObject = {};
    const keys: string[] = [];
    for (let more = this.open("}"); more; more = this.next("}")) {
      if (this.peek() !== '"') throw this.broken("expected a key in double quotes");
      const key = this.string();
      if (!this.take(":")) throw this.broken("broken JSON: expecting ':' delimiter");
      this.path.push(key);
      if (has(object, key)) this.skipDuplicate();
      else this.valueInto(object, key);
      this.path.pop();
      keys.push(key);
    }
    keepKeyOrder(object, keys);
    return object;
  }

  private skipDuplicate(): void {
    const offset = skipWhitespace(this.text, this.at);
    const message = "this key stands twice in one object; remove or rename one";
    this.findings.push({ code: "duplicate-key", message, path: [...this.path], offset });
    this.valueInto([], 0);
  }

  private array(): unknown[] {
    const array: unknown[] = [];
    for (let more = this.open("]"); more; more = this.next("]")) {
      this.path.push(array.length);
      this.valueInto(array, array.length);
      this.path.pop();
    }
    keepItems(array);
    return array;
  }

  /** Steps into an array or object, and says whether it has a first member. */
  private open(closing: string): boolean {
    if (this.depth + this.path.length > MAX_DEPTH && !this.options.unchecked) throw tooDeep();
    this.at++;
    return !this.take(closing);
  }

  /** Steps past a member, and says whether another follows. */
  private next(closing: string): boolean {
    if (this.take(closing)) return false;
    if (!this.take(",")) throw this.broken(EXPECTED_COMMA);
    if (this.peek() === closing) throw this.broken(TRAILING_COMMA);
    return true;
  }

  private string(): string {
    const start = this.at++;
    for (;;) {
      STRING_STOP.lastIndex = this.at;
      this.at = STRING_STOP.test(this.text) ? STRING_STOP.lastIndex - 1 : this.text.length;
      if (this.text[this.at] === '"') break;
      ESCAPE.lastIndex = this.at;
      if (this.text[this.at] !== "\\") throw this.broken("text holds a line break or tab; close it, or write \\n or \\t");
      if (!ESCAPE.test(this.text)) throw this.broken("a backslash in text is written \\\\");
      this.at = ESCAPE.lastIndex;
    }
    const string = JSON.parse(this.text.slice(start, ++this.at)) as string;
    if (!string.isWellFormed()) this.forbid(OUT_OF_RANGE, start);
    return string;
  }

  private scalarInto(container: object, key: Key): void {
    const spelling = numberAt(this.text, this.at);
    if (spelling === undefined) {
      const word = WORDS.find(([name]) => this.text.startsWith(name, this.at));
      if (!word) throw this.broken("expected a JSON value; text needs double quotes, and there are no comments");
      if (word[0] === "NaN") this.findings.push({ ...NAN, path: [...this.path], offset: this.at });
      put(container, key, word[1]);
      this.at += word[0].length;
      return;
    }
    const isFloat = isFloatSpelling(spelling);
    if (isFloat && !Number.isFinite(Number(spelling))) this.forbid(OUT_OF_RANGE, this.at);
    if (!isFloat && spelling.length > MAX_INTEGER_LENGTH) this.forbid(OUT_OF_RANGE);
    put(container, key, parseNumber(spelling), isFloat);
    this.at += spelling.length;
  }

  private peek(): string | undefined {
    this.at = skipWhitespace(this.text, this.at);
    return this.text[this.at];
  }

  private take(character: string): boolean {
    const found = this.peek() === character;
    if (found) this.at++;
    return found;
  }

  /** A fault with no offset is at the start of its record, as limit.integer asks. */
  private forbid(message: string, offset?: number): void {
    if (!this.options.unchecked) throw new Fault("invalid-json", message, [...this.path], offset);
  }

  private broken(message: string): Fault {
    if (this.at < this.text.length) return new Fault("invalid-json", explain(this.text, this.at, message), [], this.at);
    return new Fault("invalid-json", ENDS_TOO_SOON, [], endOfContent(this.text));
  }
}
