// Lines and whitespace (file.lines).

export const LINE_END = /\r\n|\r|\n/;

export function countLineEnds(text: string): number {
  let count = 0;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) count++;
  for (let at = text.indexOf("\r"); at >= 0; at = text.indexOf("\r", at + 1)) if (text[at + 1] !== "\n") count++;
  return count;
}

const isSpace = (code: number) => code === 0x20 || code === 0x0a || code === 0x0d || code === 0x09;

/** The offset of the first character from `at` that is not whitespace, or the length of the text. */
export function skipWhitespace(text: string, at: number): number {
  while (at < text.length && isSpace(text.charCodeAt(at))) at++;
  return at;
}

export const isWhitespace = (text: string) => skipWhitespace(text, 0) === text.length;

/** The offset just after the last character that is not whitespace. */
export function endOfContent(text: string): number {
  let end = text.length;
  while (end > 0 && isSpace(text.charCodeAt(end - 1))) end--;
  return end;
}

export const trim = (text: string) => text.slice(skipWhitespace(text, 0), endOfContent(text));
