// Text that stands for a value of another type, in a table's cell or in JSON (SPEC sections 3, 5 and 8).

import { plain, readList } from "./forms.js";
import { TOOL_CALL } from "./generated/shapes.js";
import { NAN, type Parsed } from "./json/exact.js";
import { formatMember } from "./json/format.js";
import { parseHeld, parseJson } from "./json/parse.js";
import { MAX_INTEGER_LENGTH } from "./limits.js";
import { skipWhitespace, trim } from "./lines.js";
import { isFloatSpelling } from "./numbers.js";
import { Fault, show, type Finding } from "./problems.js";
import { nounOf, type Shape } from "./shape.js";

const NUMBER = /^([+-]?)(?=[.,]?[0-9])([0-9]*)(?:([.,])([0-9]*))?([eE][+-]?[0-9]+)?$/;
const THOUSANDS = /^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$/;

/** Where the text stands. */
export interface Place {
  /** The depth of the value, where a record's is 1. */
  depth: number;
  /** Whether lists are joined with `|` in this format. */
  joinsLists: boolean;
  /** If the text is a cell, its table's separator. */
  separator?: string;
}

/** What the text of a field stands for, or undefined if text can be nothing else in that field. */
export function readText(text: string, shape: Shape, place: Place): Parsed | undefined {
  const first = text[skipWhitespace(text, 0)];
  if (shape.type === "list") {
    if (shape.textForm === "joined") return readList(text, shape, place.depth, place.joinsLists);
    if (shape.textForm === "json" && text === "") return plain([]);
    if (shape.textForm === "json" && first === "[") return parseHeld(text, place.depth);
    if (shape.items === TOOL_CALL && first !== "{" && trim(text) !== "null") return readToolNames(text);
  }
  if (shape.type === "one-or-list") return readText(text, shape.one, place);
  const cell = readCell(text, shape, place);
  if (!cell || place.separator !== undefined) return cell;
  const warning: Finding = {
    code: "text-as-value",
    message: `the text ${show(text)} stands for ${nounOf(shape)}; unquote it`,
  };
  return Object.assign(cell, { findings: [...cell.findings, warning] });
}

/** table.number, table.json and tolerate.text-as-value */
function readCell(text: string, shape: Shape, place: Place): Parsed | undefined {
  if (shape.type === "list" || shape.type === "object" || shape.type === "map") {
    return text === "" ? plain(shape.type === "list" ? [] : null) : parseHeld(text, place.depth);
  }
  if (shape.type !== "number" && shape.type !== "integer") return undefined;
  return text === "" ? plain(null) : readNumber(text, shape.type === "integer", place.separator);
}

/** tolerate.number and tolerate.thousands */
function readNumber(text: string, isInteger: boolean, separator?: string): Parsed | undefined {
  const bare = trim(text);
  if (bare === "") return plain(null, { code: "dialect", message: "whitespace in place of a number is read as no value" });
  if (bare === "NaN" || bare === "nan") return plain(null, NAN);
  const [, sign, digits, mark, fraction, exponent = ""] = NUMBER.exec(bare) ?? [];
  if (digits === undefined) return undefined;
  if (THOUSANDS.test(bare) && (isInteger || (mark === "," && separator !== ";"))) {
    throw new Fault("ambiguous", `${show(bare)} may have a thousands separator or a decimal mark; write it plainly`);
  }
  const whole = (sign === "-" ? "-" : "") + (digits.replace(/^0+/, "") || "0");
  const json = whole + (mark ? `.${fraction || "0"}` : "") + exponent;
  if (isFloatSpelling(json) ? !Number.isFinite(Number(json)) : json.length > MAX_INTEGER_LENGTH) return undefined;
  const parsed = parseJson(json, 0);
  if (json !== text) {
    parsed.findings = [{ code: "dialect", message: `${show(text)} is read as the number ${formatMember(parsed, "value")}` }];
  }
  return parsed;
}

/** tolerate.tool-names */
function readToolNames(text: string): Parsed {
  const names = text
    .split(";")
    .map(trim)
    .filter((name) => name !== "");
  const calls = names.map((name) => ({ name }));
  return plain(calls, { code: "bare-tool", message: "text is read as the names of tools; write a JSON array" });
}
