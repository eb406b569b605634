// Python literals, as pandas and NumPy print them, rewritten as JSON (tolerate.python).

import { skipWhitespace } from "../lines.js";

const TOKEN = /-?[0-9][0-9.eE+-]*|[A-Za-z]+|[^]/y;
const WORDS = new Map([["True", "true"], ["False", "false"], ["None", "null"], ["nan", "NaN"]]);
const CLOSING = new Map([["[", "]"], ["(", ")"], ["{", "}"]]);
const ESCAPE = /\\(?:[\\'"abfnrtv]|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4})/g;
const ESCAPED: Record<string, string> = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };

/** Token for token, so the JSON parser still has to check the result. Undefined for what is no literal. */
export function pythonToJson(text: string): string | undefined {
  if (!CLOSING.has(text.charAt(skipWhitespace(text, 0)))) return undefined;
  const json: string[] = [];
  const awaited: string[] = [];
  for (let at = skipWhitespace(text, 0); at < text.length; ) {
    const token = tokenAt(text, at);
    at = skipWhitespace(text, at + token.length);
    const closing = CLOSING.get(token);
    const isText = token.startsWith("'") || token.startsWith('"');

    const last = json.at(-1);
    const isSideBySide = isText ? last?.startsWith('"') : token === "{" && last === "}";
    if (isSideBySide && awaited.at(-1) !== "}") json.push(",");

    if (isText) {
      const string = unquote(token);
      if (string === undefined) return undefined;
      json.push(JSON.stringify(string));
    } else if (closing) {
      awaited.push(closing);
      json.push(token === "(" ? "[" : token);
    } else if (token === "]" || token === ")" || token === "}") {
      if (awaited.pop() !== token) return undefined;
      if (last === "," && !CLOSING.has(json.at(-2) ?? "")) json.pop();
      json.push(token === ")" ? "]" : token);
    } else json.push(WORDS.get(token) ?? token);
  }
  return json.join(" ");
}

/** Quoted text that is never closed takes the rest, which leaves a bracket open. */
function tokenAt(text: string, start: number): string {
  const quote = text[start];
  if (quote !== "'" && quote !== '"') {
    TOKEN.lastIndex = start;
    return TOKEN.exec(text)?.[0] ?? "";
  }
  let at = start + 1;
  while (at < text.length && text[at] !== quote) at += text[at] === "\\" ? 2 : 1;
  return text.slice(start, at + 1);
}

function unquote(token: string): string | undefined {
  const inside = token.slice(1, -1);
  if (inside.replace(ESCAPE, "").includes("\\")) return undefined;
  return inside.replace(ESCAPE, (escape) =>
    escape.length > 2 ? String.fromCodePoint(parseInt(escape.slice(2), 16)) : (ESCAPED[escape.charAt(1)] ?? escape.charAt(1)),
  );
}
