import { isDeepStrictEqual } from "node:util";
import type { Column } from "../memory/kinds/columns.ts";
import { entryId, type Kind, type LogKind, type LogRecord, type MemoryRecord } from "../memory/kinds/mod.ts";
import type { Owner } from "../memory/owner.ts";
import type { OwnerMemory } from "../memory/owner_memory.ts";
import { utcDate } from "../memory/time.ts";
import type { EventType } from "../support/events.ts";
import type { Draft, NewEntry } from "./api.ts";
import type { Plan } from "./protocol.ts";

export interface DraftSource {
  memory(): Promise<OwnerMemory>;
  lastNumber(kind: string, date: string): Promise<number>;
}

/** Gathers a commit's changes in the worker, to be sent as one message. The server holds the owner's lock meanwhile. */
export class WorkerDraft implements Draft {
  readonly changes: Plan["changes"] = [];
  readonly events: Plan["events"] = [];
  /** By log. Under the lock nobody else issues ids, so one look-up serves all of a log's new entries. */
  readonly #counters = new Map<string, Promise<{ last: number }>>();
  #memory: Promise<OwnerMemory> | undefined;

  constructor(readonly owner: Owner, private readonly source: DraftSource) {}

  memory(): Promise<OwnerMemory> {
    return this.#memory ??= this.source.memory();
  }

  async unchanged<T extends MemoryRecord>(kind: Kind<T>, ...inputs: T[]): Promise<boolean> {
    const memory = await this.memory();
    return inputs.every((input) => isDeepStrictEqual(memory.get(kind, input.id), input));
  }

  async add<T extends LogRecord>(kind: LogKind<T>, entry: NewEntry<T>): Promise<T> {
    const unsaved = completed(kind, entry);
    const date = utcDate(unsaved.timestamp);
    const counter = await this.#counters.getOrInsertComputed(
      `${kind.name} ${date}`,
      async () => ({ last: await this.source.lastNumber(kind.name, date) }),
    );
    const record = { ...unsaved, id: entryId(kind, date, ++counter.last), deprecatedBy: null } as T;
    this.changes.push({ kind: kind.name, id: record.id, record, isNew: true });
    return record;
  }

  put<T extends MemoryRecord>(kind: Kind<T>, record: T): Promise<void> {
    this.changes.push({ kind: kind.name, id: record.id, record });
    return Promise.resolve();
  }

  async remove(kind: Kind, id: string): Promise<boolean> {
    this.changes.push({ kind: kind.name, id, record: null });
    return (await this.memory()).get(kind, id) !== undefined;
  }

  emit<Payload>({ name }: EventType<Payload>, payload: Payload): void {
    this.events.push({ name, payload });
  }
}

/** A field that is left out has the value that it would be read with. */
function completed<T extends LogRecord>(kind: LogKind<T>, entry: object): T {
  const record: Record<string, unknown> = { ...entry };
  for (const [field, { read }] of Object.entries<Column<unknown>>(kind.columns)) {
    try {
      if (record[field] === undefined) record[field] = read(undefined, "UTC");
    } catch (cause) {
      throw new TypeError(`Cannot add the ${kind.name}, since it has no ${field}`, { cause });
    }
  }
  return record as T;
}
