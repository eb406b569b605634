// The one read loop. It takes a file whole or in pieces, and gathers its records and problems.

import { Decoder, type FileData } from "./encoding.js";
import type { ParsedRecord } from "./fields.js";
import type { Read, Sink } from "./formats/format.js";
import { codecOf, type Format } from "./formats/index.js";
import { MAX_RECORD_BYTES, tooLarge } from "./limits.js";
import { asFault, show, type Code, type Finding } from "./problems.js";
import { RecordChecker, type Kind } from "./records.js";
import { Report } from "./report.js";
import type { PlainObject } from "./values.js";

const NOT_UTF8 = 'these bytes are not "utf-8" text; save the file as UTF-8';

export class Reader implements Sink {
  line = 1;
  records = 0;
  readonly report: Report;
  /** True once a problem has left the rest of the file unreadable. */
  hasStopped = false;
  private ready: PlainObject[] = [];
  private readonly decoder = new Decoder();
  private readonly checker: RecordChecker;
  private readonly read: Read;
  private unread = "";
  private retryAt = 0;

  constructor({ format, kind, allWarnings }: { format: Format; kind?: Kind; allWarnings?: boolean }) {
    this.report = new Report(allWarnings);
    this.read = codecOf(format).reader(this);
    this.checker = new RecordChecker(format, kind);
  }

  /** Returns the records that this piece completes, up to the first error. */
  push(piece: FileData, isLast: boolean): PlainObject[] {
    this.ready = [];
    this.unread += this.decoder.decode(piece, isLast);
    if (!isLast && this.unread.length < this.retryAt) return [];
    let fault: Finding | undefined;
    try {
      this.unread = this.unread.slice(this.read(this.unread, isLast));
      if (this.unread.length > MAX_RECORD_BYTES) throw tooLarge();
    } catch (error) {
      fault = asFault(error);
    }
    const { badLine = Infinity } = this.decoder;
    this.hasStopped = fault !== undefined || this.line > badLine;
    if (fault && this.line < badLine) this.report.add(fault, () => this.line);
    else if ((isLast || this.hasStopped) && badLine < Infinity) this.reportOfFile("invalid-encoding", NOT_UTF8, badLine);
    // An unfinished record is scanned again only when it has doubled, which keeps the time linear.
    this.retryAt = Math.min(2 * this.unread.length, MAX_RECORD_BYTES + 1);
    return this.ready;
  }

  add(parse: () => ParsedRecord, lineEnds: number, lineOf?: (finding: Finding) => number): void {
    if (this.reachesBadBytes(lineEnds)) return;
    let parsed: ParsedRecord | undefined;
    let record: PlainObject | undefined;
    let findings: Finding[];
    try {
      ({ record, findings } = this.checker.check((parsed = parse())));
    } catch (error) {
      findings = [asFault(error)];
    }
    for (const finding of findings) {
      const { code, message, path = [] } = finding;
      // A column's name is mended once, in the header.
      if (code === "near-miss" && parsed?.row && path.length === 1) {
        this.reportOfFile(code, `the column ${show(path[0])} ${message}`, parsed.row.headerLine);
      } else this.report.add(finding, lineOf ?? (() => this.line), this.records);
    }
    if (record && !this.report.hasErrors) this.ready.push(record);
    this.records++;
  }

  reachesBadBytes(lineEnds: number): boolean {
    return this.line + lineEnds >= (this.decoder.badLine ?? Infinity);
  }

  reportOfFile(code: Code, message: string, line = this.line): void {
    this.report.add({ code, message }, () => line);
  }
}
