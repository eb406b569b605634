// The rules about whole records: their kind, and the persona (SPEC section 1).

import { FieldChecker, describeType, type Source } from "./fields.js";
import { CONVERSATIONAL_GOLDEN, GOLDEN } from "./generated/shapes.js";
import { Fault } from "./problems.js";
import type { ObjectShape } from "./shape.js";
import { isObject, type PlainObject } from "./values.js";

export type Kind = "single-turn" | "multi-turn";

export const SHAPES: Record<Kind, ObjectShape> = { "single-turn": GOLDEN, "multi-turn": CONVERSATIONAL_GOLDEN };

/** record.kind */
export const kindOf = (scenario: unknown): Kind => ((scenario ?? "") === "" ? "single-turn" : "multi-turn");

/** Checks the records of one dataset, in order. */
export class RecordChecker {
  private readonly fields: FieldChecker;
  private isMixed = false;

  constructor(
    private readonly source: Source,
    public kind?: Kind,
  ) {
    this.fields = new FieldChecker(source);
  }

  /** The canonical record, which is of use only if there are no faults. */
  check(value: unknown): { record: PlainObject; faults: Fault[] } {
    if (!isObject(value)) throw new Fault("wrong-type", `a record is an object, not ${describeType(value)}`);
    const faults: Fault[] = (this.fields.faults = []);
    const kind = kindOf(value.scenario);
    if (kind === "multi-turn" || (value.input ?? null) !== null) this.checkKind(kind);

    let record = this.fields.object(value, SHAPES[kind]);
    if (kind === "multi-turn" && this.fillPersona(record) && this.source === "memory" && !faults.length) {
      record = this.fields.object(record, SHAPES[kind]); // This puts the new field in its place.
    }
    return { record, faults };
  }

  /** record.one-kind */
  private checkKind(kind: Kind): void {
    this.kind ??= kind;
    if (kind === this.kind || this.isMixed) return;
    this.isMixed = true;
    this.fields.report("mixed-kinds", `this record is ${kind}, in a ${this.kind} dataset`);
  }

  /** record.persona. Says whether it added a field. */
  private fillPersona(record: PlainObject): boolean {
    const { persona, user_description: description } = record;
    if (persona === undefined && typeof description === "string") {
      record.persona = { characteristics: description };
      return true;
    }
    if (!isObject(persona) || typeof persona.characteristics !== "string") return false;
    if (description === undefined) record.user_description = persona.characteristics;
    else if (typeof description === "string" && description !== persona.characteristics) {
      this.fields.report("persona-conflict", "this differs from persona.characteristics", "user_description");
    }
    return description === undefined;
  }
}
