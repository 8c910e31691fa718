// Erases an owner's folder, or some of its records, with their rows in the catalogue and the runs that read them.

import {
  caseKind,
  episodeKind,
  type MemoryRecord,
  receiptKind,
  sessionOfSource,
  sessionsOf,
  type Source,
  sourceKind,
} from "../../memory/kinds/mod.ts";
import { type Owner, ownerKey, ownSession, type Session, sessionKey, sharedSession } from "../../memory/owner.ts";
import type { OwnerMemory } from "../../memory/owner_memory.ts";
import { sourcesOf } from "../../memory/visibility.ts";
import { dropDeletedFiles, dropOwner, marksOf } from "../../store/catalogue/catalogue.ts";
import { dropHolder } from "../../store/catalogue/holders.ts";
import { addTombstones } from "../../store/catalogue/tombstones.ts";
import type { Draft } from "../../store/draft.ts";
import { keepMarks } from "../../store/root/erased_marks.ts";
import type { Transaction } from "../../store/sql/database.ts";
import { unservedRecords } from "../../store/unserved.ts";
import { inBatches } from "../../support/batches.ts";
import { removeTemporaryFiles } from "../../support/files.ts";
import type { Services } from "../services.ts";
import { type Counts, countsBy } from "./counts.ts";
import { ErasureSet, type Regeneration, type Selection } from "./erasure_set.ts";
import { purgeRuns, type Steps, writeEach } from "./journal.ts";
import type { Target } from "./target.ts";

const MESSAGES_PER_TOMBSTONING = 100;
/** An episode that will lose another message so soon is not worth a model's narration. */
const EXPIRING_MS = 3_600_000;

/** What one owner lost. It is saved as a step's result, so it holds ids only. */
export interface Loss {
  owner: Owner;
  counts: Counts;
  /** Those of the records that went, but for messages and receipts. Null if all of the owner's did. */
  ids: string[] | null;
  /** The cells that lost messages, and their sessions. */
  cellIds: string[];
  sessions: Session[];
  /** The episodes from which everything is to be drawn again. */
  regenerated: { episodeId: string; verbatim: boolean }[];
}

export class FileErasure {
  readonly #key: string;

  constructor(
    private readonly services: Services,
    private readonly steps: Steps,
    private readonly target: Target,
    private readonly owner: Owner,
  ) {
    this.#key = ownerKey(owner);
  }

  async eraseFolder(): Promise<Loss> {
    const { owner, steps, services: { writer, reader, folders, database } } = this;
    await steps.step("intent", () => writer.abandon(owner));
    return await writer.locked(owner, async () => {
      const loss = await steps.step("inventory", () => this.#takeInventory());
      await steps.step("marks", async () => keepMarks(folders.root, this.#key, await marksOf(database.sql, this.#key)));
      await steps.step("folder", () => writer.removeFolder(owner));
      await steps.transaction("catalogue", async (tx) => {
        await purgeRuns(this.services, tx, { owner: this.#key });
        await dropOwner(tx.sql, this.#key);
      });
      reader.evict(this.#key);
      return loss;
    });
  }

  async eraseRecords(select: (memory: OwnerMemory) => Selection): Promise<Loss> {
    const { owner, steps, services: { writer, scheduler } } = this;
    await writer.pushThrough(owner);
    const loss = await writer.commit(owner, (draft) => this.#plan(draft, select), steps.once("files"));
    await steps.transaction("catalogue", async (tx) => {
      await scheduler.rewind(tx, { owner: this.#key });
      await dropDeletedFiles(tx.sql, this.#key);
    });
    return loss;
  }

  async #takeInventory(): Promise<Loss> {
    const { owner, services: { reader, database } } = this;
    const memory = await reader.openChecked(owner);
    const sources = memory.all(sourceKind);
    await writeEach(database, this.#tombstonings(memory, sources), (tx, write) => write(tx));
    const counts = countsBy((kind) => memory.count(kind));
    return { owner, counts, ids: null, regenerated: [], ...originsOf(owner, [...sources, ...memory.all(episodeKind)]) };
  }

  async #plan(draft: Draft, select: (memory: OwnerMemory) => Selection): Promise<Loss> {
    const { owner, target, services: { clock, settings, folders, database, reader } } = this;
    const folder = folders.find(owner);
    // A crash in the middle of a rewrite leaves a copy of the file.
    await removeTemporaryFiles(folder);
    const memory = await draft.memory();
    const unserved = folder ? await unservedRecords(database.sql, memory, folder) : [];
    const now = clock.now();
    const set = new ErasureSet(memory, unserved, select(memory), { now, zone: settings.memory.timezone });
    await set.writeTo(draft);
    // It goes on serving the last sound version of a damaged file, whatever is then taken out of that.
    if (unserved.length > 0) reader.evict(this.#key);
    for (const write of this.#tombstonings(memory, set.gone(sourceKind))) draft.transact(write);

    const episodes = [...set.gone(episodeKind), ...set.regenerations.map(({ before }) => before)];
    const origins = originsOf(owner, [...set.messages.keys(), ...episodes, ...set.gone(caseKind)]);
    const named = [...origins.sessions, ..."session" in target ? [target.session] : []];
    const stillHeld = new Set(sessionsOf(owner, set.left).map(sessionKey));
    for (const session of named.flatMap((one) => [sharedSession(one), ownSession(owner, one.id)])) {
      if (!stillHeld.has(sessionKey(session))) draft.transact(({ sql }) => dropHolder(sql, session, this.#key));
    }
    const staysAWhile = ({ redaction }: Regeneration): boolean =>
      redaction.after.every(({ expiresAt = Infinity }) => target.what !== "expired" || expiresAt > now + EXPIRING_MS);
    return {
      owner,
      counts: set.counts,
      ids: [...set.walk.gone].flatMap(({ kind, record }) =>
        kind === sourceKind || kind === receiptKind ? [] : record.id
      ),
      ...origins,
      regenerated: set.regenerations.filter(staysAWhile)
        .map(({ after: { id, verbatim } }) => ({ episodeId: id, verbatim })),
    };
  }

  /** Where only one user's copy of a group chat goes, its messages keep their identities: a resend is still one. */
  #tombstonings(memory: OwnerMemory, erased: Source[]): ((tx: Transaction) => Promise<void>)[] {
    const { owner, target, services: { clock } } = this;
    const takesEveryCopy = !target.owner || target.what === "expired";
    const isAnothers = ({ role, senderId, ownSession }: Source): boolean =>
      !ownSession && role === "user" && senderId !== owner.id;
    // A damaged entry may no longer say which message it is.
    return [
      ...Map.groupBy(erased.filter(({ sessionId, messageId }) => sessionId && messageId), ({ parentId }) => parentId),
    ]
      .filter(([cellId]) => takesEveryCopy || !sourcesOf(memory, cellId).some(isAnothers))
      .flatMap(([, messages]) => [...inBatches(messages, MESSAGES_PER_TOMBSTONING)])
      .map((batch) => ({ sql }) =>
        addTombstones(sql, sessionKey(sessionOfSource(owner, batch[0])), clock.now(), batch)
      );
  }
}

function originsOf(owner: Owner, records: MemoryRecord[]): Pick<Loss, "cellIds" | "sessions"> {
  return {
    cellIds: [...new Set(records.flatMap(({ parentId }) => parentId ?? []))],
    sessions: sessionsOf(owner, records),
  };
}
