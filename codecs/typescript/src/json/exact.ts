// A JSON parser that loses nothing, and says where a fault is (json.syntax, json.duplicate).

import { MAX_DEPTH, MAX_INTEGER_LENGTH, tooDeep } from "../limits.js";
import { endOfContent, skipWhitespace } from "../lines.js";
import { isFloatSpelling, numberAt, parseNumber } from "../numbers.js";
import { Fault, type Path } from "../problems.js";
import { has, keepKeyOrder, put, type Key, type PlainObject } from "../values.js";

export interface Parsed {
  /** `isWholeFloat(parsed, "value")` tells 1.0 from 1. */
  value: unknown;
  /** The repeated keys. They do not stop the parser, since broken syntax further on outranks them. */
  duplicates: readonly Fault[];
}

export interface ExactOptions {
  /** Filled with the offset at which each value starts, by its container and key. */
  starts?: Map<unknown, Map<Key, number>>;
  /** Lets through what no file may hold: a lone surrogate, 1e999, and anything past a limit. */
  unchecked?: boolean;
}

const WORDS = [["true", true], ["false", false], ["null", null]] as const;
// eslint-disable-next-line no-control-regex -- JSON forbids these characters in a string
const STRING_STOP = /["\\\x00-\x1f]/g;
const ESCAPE = /\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4})/y;

/** `depth` is that of the outermost value, where a record's is 1. Broken syntax throws a Fault. */
export function parseExactly(text: string, depth: number, options: ExactOptions = {}): Parsed {
  return new Parser(text, depth, options).parse();
}

class Parser {
  private at = 0;
  private readonly path: Path = [];
  private readonly duplicates: Fault[] = [];

  constructor(
    private readonly text: string,
    private readonly depth: number,
    private readonly options: ExactOptions,
  ) {}

  parse(): Parsed {
    const parsed = { value: undefined, duplicates: this.duplicates };
    this.valueInto(parsed, "value");
    if (this.peek() !== undefined) throw this.broken("expected nothing more after the value");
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
      if (!this.take(":")) throw this.broken("expected a colon");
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
    this.duplicates.push(new Fault("duplicate-key", "this key occurs twice; keep one", [...this.path], offset));
    this.valueInto([], 0);
  }

  private array(): unknown[] {
    const array: unknown[] = [];
    for (let more = this.open("]"); more; more = this.next("]")) {
      this.path.push(array.length);
      this.valueInto(array, array.length);
      this.path.pop();
    }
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
    if (this.take(",")) return true;
    if (this.take(closing)) return false;
    throw this.broken(`expected a comma or ${closing}`);
  }

  private string(): string {
    const start = this.at++;
    for (;;) {
      STRING_STOP.lastIndex = this.at;
      this.at = STRING_STOP.test(this.text) ? STRING_STOP.lastIndex - 1 : this.text.length;
      if (this.text[this.at] === '"') break;
      ESCAPE.lastIndex = this.at;
      if (!ESCAPE.test(this.text)) throw this.broken("a string has a bad escape, a control character or no end");
      this.at = ESCAPE.lastIndex;
    }
    const string = JSON.parse(this.text.slice(start, ++this.at)) as string;
    if (!string.isWellFormed()) this.forbid("a string has a lone surrogate", start);
    return string;
  }

  private scalarInto(container: object, key: Key): void {
    const spelling = numberAt(this.text, this.at);
    if (spelling === undefined) {
      const word = WORDS.find(([name]) => this.text.startsWith(name, this.at));
      if (!word) throw this.broken("expected a value");
      put(container, key, word[1]);
      this.at += word[0].length;
      return;
    }
    const isFloat = isFloatSpelling(spelling);
    if (isFloat && !Number.isFinite(Number(spelling))) this.forbid("a float is too large", this.at);
    if (!isFloat && spelling.length > MAX_INTEGER_LENGTH) this.forbid("an integer is too long");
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
    if (this.at < this.text.length) return new Fault("invalid-json", message, [], this.at);
    return new Fault("invalid-json", "the JSON ends too soon", [], endOfContent(this.text));
  }
}
