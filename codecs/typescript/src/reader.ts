// The one read loop. It takes a file whole or in pieces, and gathers its records and problems.

import { Decoder } from "./encoding.js";
import type { Read, Sink } from "./formats/format.js";
import { codecOf, type Format } from "./formats/index.js";
import type { Parsed } from "./json/exact.js";
import { MAX_RECORD_BYTES, tooLarge } from "./limits.js";
import { Fault, asFault, type Problem } from "./problems.js";
import { RecordChecker, type Kind } from "./records.js";
import type { PlainObject } from "./values.js";

export class Reader implements Sink {
  line = 1;
  /** True once a problem has left the rest of the file unreadable. */
  hasStopped = false;
  private records: PlainObject[] = [];
  private readonly found: Problem[] = [];
  private readonly decoder = new Decoder();
  private readonly checker: RecordChecker;
  private readonly read: Read;
  private unread = "";
  private retryAt = 0;

  constructor(format: Format, kind?: Kind) {
    this.read = codecOf(format).reader(this);
    this.checker = new RecordChecker(format, kind);
  }

  /** Returns the records that this piece completes, up to the first problem. */
  push(piece: string | Uint8Array, isLast: boolean): PlainObject[] {
    this.records = [];
    this.unread += this.decoder.decode(piece, isLast);
    if (!isLast && this.unread.length < this.retryAt) return [];
    try {
      this.unread = this.unread.slice(this.read(this.unread, isLast));
      if (this.unread.length > MAX_RECORD_BYTES) throw tooLarge();
    } catch (error) {
      this.found.push(asFault(error).toProblem(this.line));
      this.hasStopped = true;
    }
    // An unfinished record is scanned again only when it has doubled, which keeps the time linear.
    this.retryAt = Math.min(2 * this.unread.length, MAX_RECORD_BYTES + 1);
    return this.records;
  }

  add(parse: () => Parsed, lineEnds: number, lineOf?: (fault: Fault) => number): void {
    const { badLine = Infinity } = this.decoder;
    const isBeforeBadBytes = this.line + lineEnds < badLine;
    let faults: Fault[];
    try {
      const { value, duplicates } = parse();
      const checked = this.checker.check(value);
      faults = duplicates.length ? [...duplicates, ...checked.faults] : checked.faults;
      if (!faults.length && !this.found.length && isBeforeBadBytes) this.records.push(checked.record);
      // A field may only seem to be missing, because the bad bytes are in its key.
      if (!isBeforeBadBytes) faults = faults.filter(({ code }) => code !== "missing-field");
    } catch (error) {
      faults = [asFault(error)];
    }
    for (const fault of faults) this.found.push(fault.toProblem(lineOf?.(fault) ?? this.line));
  }

  /** In the order of their lines. */
  problems(): Problem[] {
    const { badLine } = this.decoder;
    const encoding = badLine ? [new Fault("invalid-encoding", "save the file as UTF-8").toProblem(badLine)] : [];
    return [...encoding, ...this.found].sort((first, second) => (first.line ?? 0) - (second.line ?? 0));
  }
}
