// The rules about whole records: their kind, and the persona (SPEC section 1).

import { FieldChecker, type ParsedRecord, type Source } from "./fields.js";
import { CONVERSATIONAL_GOLDEN, GOLDEN } from "./generated/shapes.js";
import { fold, keyFor } from "./names.js";
import { Fault, show, type Finding } from "./problems.js";
import type { ObjectShape } from "./shape.js";
import { isObject, type PlainObject } from "./values.js";

export type Kind = "single-turn" | "multi-turn";

export const SHAPES: Record<Kind, ObjectShape> = { "single-turn": GOLDEN, "multi-turn": CONVERSATIONAL_GOLDEN };

/** record.kind, for a record in memory. */
export const kindOf = ({ scenario }: PlainObject): Kind => ((scenario ?? "") === "" ? "single-turn" : "multi-turn");

/** Whether a value in a file has an `input` or a `scenario`. */
export const isRecord = (value: unknown) =>
  isObject(value) && (keyFor(value, "input") ?? keyFor(value, "scenario", "")) !== undefined;

export const isFieldOfEitherKind = (key: string) =>
  GOLDEN.spellings.has(fold(key)) || CONVERSATIONAL_GOLDEN.spellings.has(fold(key));

/** Read as a golden, such a record would seem to lack the fields that are kept in its `metadata` (tolerate.spelling). */
export function refuseLangfuse(record: PlainObject): void {
  if (record.expectedOutput === undefined) return;
  const { datasetId, datasetName, metadata } = record;
  if ((datasetId ?? datasetName ?? (isObject(metadata) ? metadata.goldenspec : undefined)) === undefined) return;
  throw new Fault("ambiguous", "this is in Langfuse's layout; convert the file with the Python package's goldenspec convert");
}

/** Checks the records of one dataset, in order. */
export class RecordChecker {
  private readonly fields: FieldChecker;

  constructor(
    private readonly source: Source,
    public kind?: Kind,
  ) {
    this.fields = new FieldChecker(source);
  }

  /** The canonical record, which is of use only if no finding is an error. */
  check(parsed: ParsedRecord): { record: PlainObject; findings: Finding[] } {
    const { fields } = this;
    const { value } = parsed;
    if (!isObject(value)) throw new Fault("wrong-type", `expected a record, which is an object, found ${show(value)}`);
    fields.start(parsed);
    const isFile = this.source !== "memory";
    const kind = isFile && keyFor(value, "scenario", "") ? "multi-turn" : kindOf(value);
    if (kind !== this.kind && (kind === "multi-turn" || keyFor(value, "input"))) this.checkKind(kind);
    if (isFile && kind === "single-turn") refuseLangfuse(value);

    let record = fields.object(value, SHAPES[kind]);
    if (kind === "multi-turn" && this.fillPersona(record, value) && !isFile && !fields.findings.length) {
      record = fields.object(record, SHAPES[kind]); // This puts the new field in its place.
    }
    const hasInput = isFile && kind === "multi-turn" && kind === this.kind && keyFor(value, "input");
    if (hasInput) {
      fields.report(
        "both-kinds",
        "the record has a scenario, so it is multi-turn and its input is an unknown key; remove one of them",
      );
    }
    if (isFile && value.merge_conflict) {
      fields.report(
        "merge-mark",
        "a merge left this version to be chosen; delete the golden, or this mark",
        "merge_conflict",
      );
    }
    return { record, findings: fields.findings };
  }

  /** record.one-kind */
  private checkKind(kind: Kind): void {
    this.kind ??= kind;
    if (kind !== this.kind) {
      this.fields.report("mixed-kinds", `a ${kind} record in a ${this.kind} dataset; keep each kind in a file of its own`);
    }
  }

  /** record.persona. Says whether it added a field. */
  private fillPersona(record: PlainObject, given: PlainObject): boolean {
    const { persona, user_description: description } = record;
    if (persona === undefined && typeof description === "string") {
      record.persona = { characteristics: description };
      return true;
    }
    if (!isObject(persona) || typeof persona.characteristics !== "string") return false;
    if (description === undefined) record.user_description = persona.characteristics;
    else if (typeof description === "string" && description !== persona.characteristics) {
      const message = "user_description differs from persona.characteristics; make them equal or remove user_description";
      this.fields.report("persona-conflict", message, keyFor(given, "userdescription") ?? "user_description");
    }
    return description === undefined;
  }
}
