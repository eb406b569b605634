// Numbers and their spellings (record.number, write.text).

const NUMBER = /-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?/y;

/** The JSON number that starts at `at`, as it is spelled. */
export function numberAt(text: string, at: number): string | undefined {
  NUMBER.lastIndex = at;
  return NUMBER.exec(text)?.[0];
}

export const isFloatSpelling = (spelling: string) => /[.eE]/.test(spelling);

/** An integer that a number cannot hold exactly is a bigint. */
export function parseNumber(spelling: string): number | bigint {
  const number = Number(spelling);
  if (isFloatSpelling(spelling)) return number;
  if (spelling === "-0") return 0;
  return Number.isSafeInteger(number) ? number : BigInt(spelling);
}

export function formatNumber(number: number, isFloat: boolean): string {
  if (Object.is(number, -0)) return "-0.0";
  if (Number.isSafeInteger(number) && !isFloat) return String(number);
  const size = Math.abs(number);
  if (size >= 1e16 || (size < 1e-5 && size > 0)) return number.toExponential().replace("e+", "e");
  return Number.isInteger(number) ? `${number}.0` : String(number);
}
