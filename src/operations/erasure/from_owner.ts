// Erases an owner's folder, or some of its records, with their rows in the catalogue and the runs that read them.

import {
  caseKind,
  episodeKind,
  type LogRecord,
  sessionIdOf,
  sessionOfSource,
  sessionsOf,
  type Source,
  sourceKind,
} from "../../memory/kinds/mod.ts";
import { type Owner, ownerKey, type Session, sessionKey } from "../../memory/owner.ts";
import type { OwnerMemory } from "../../memory/owner_memory.ts";
import { sourcesOf } from "../../memory/visibility.ts";
import type { Services } from "../services.ts";
import { addTombstones } from "../../sessions/tombstones.ts";
import { dropDeletedFiles, dropOwner, filesChangedSince } from "../../store/catalogue/catalogue.ts";
import { dropHolder } from "../../store/catalogue/holders.ts";
import type { Draft } from "../../store/draft.ts";
import type { Transaction } from "../../store/sql/database.ts";
import { inBatches } from "../../support/batches.ts";
import { removeTemporaryFiles } from "../../support/files.ts";
import { type Counts, countsBy } from "./counts.ts";
import { Fallout } from "./fallout.ts";
import { FileErasure, type Retold } from "./from_files.ts";
import { purgeRuns } from "./from_runs.ts";
import type { Picks } from "./picks.ts";
import { type Steps, writeEach } from "./steps.ts";
import { sessionNamed, type Target } from "./target.ts";
import { eraseUnserved } from "./unserved_entries.ts";

const MESSAGES_PER_BURIAL = 100;

/** What one owner lost. It is saved as a step's result, so it holds ids only. */
export interface Loss {
  owner: Owner;
  counts: Counts;
  /** The cells that lost messages, and their sessions. */
  cellIds: string[];
  sessionIds: string[];
  /** Absent from steps that format 1 saved. */
  sessions?: Session[];
  retold: Retold[];
}

export class OwnerErasure {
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
    const { owner, steps, services: { writer, reader, folders } } = this;
    await steps.step("intent", () => writer.abandon(owner));
    return await writer.locked(owner, async () => {
      const loss = await steps.step("inventory", () => this.#takeInventory());
      await steps.step("folder", () => folders.remove(owner));
      await steps.transaction("catalogue", async (tx) => {
        await purgeRuns(this.services, tx, { owner: this.#key });
        await dropOwner(tx.sql, this.#key);
      });
      reader.evict(this.#key);
      return loss;
    });
  }

  async eraseRecords(picks: Picks): Promise<Loss> {
    const { steps, services: { writer, scheduler } } = this;
    const loss = await writer.commit(this.owner, (draft) => this.#plan(draft, picks), steps.once("files"));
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
    await writeEach(database, this.#burials(memory, sources), (tx, burial) => burial(tx));
    const counts = countsBy((kind) => memory.count(kind));
    return { owner, counts, retold: [], ...originsOf(owner, [...sources, ...memory.all(episodeKind)]) };
  }

  async #plan(draft: Draft, picks: Picks): Promise<Loss> {
    const { owner, target, services: { clock, settings, folders, database } } = this;
    const folder = folders.find(owner);
    // A crash in the middle of a rewrite leaves a copy of the file.
    await removeTemporaryFiles(folder);
    const memory = await draft.memory();
    const fallout = new Fallout(memory, picks);
    const circumstances = { now: clock.now(), zone: settings.memory.timezone, sparesSkills: target.what === "session" };
    const { counts, retold } = await new FileErasure(draft, memory, fallout, circumstances).fillDraft();
    const files = await filesChangedSince(database.sql, { owner: this.#key, version: -1 });
    if (folder) await eraseUnserved(draft, { folder, files, fallout, picks });

    const sources = fallout.of(sourceKind);
    for (const burial of this.#burials(memory, sources)) draft.transact(burial);
    const origins = originsOf(owner, [...sources, ...fallout.of(episodeKind), ...fallout.of(caseKind)]);
    for (const id of fallout.emptiedOf([...origins.sessionIds, ..."session" in target ? [target.session.id] : []])) {
      draft.transact(({ sql }) => dropHolder(sql, sessionNamed(target, id), this.#key));
    }
    return { owner, counts, retold, ...origins };
  }

  /** Where only one user's copy of a group chat goes, its messages keep their identities: a resend is still one. */
  #burials(memory: OwnerMemory, erased: Source[]): ((tx: Transaction) => Promise<void>)[] {
    const { owner, target, services: { clock } } = this;
    const isAnothers = ({ role, senderId, ownSession }: Source): boolean =>
      !ownSession && role === "user" && senderId !== owner.id;
    return [...Map.groupBy(erased, ({ parentId }) => parentId)]
      .filter(([cellId]) => !target.owner || !sourcesOf(memory, cellId).some(isAnothers))
      .flatMap(([, messages]) => [...inBatches(messages, MESSAGES_PER_BURIAL)])
      .map((batch) => ({ sql }) =>
        addTombstones(sql, sessionKey(sessionOfSource(owner, batch[0])), clock.now(), batch)
      );
  }
}

function originsOf(owner: Owner, records: LogRecord[]): Pick<Loss, "cellIds" | "sessionIds" | "sessions"> {
  return {
    sessions: sessionsOf(owner, records),
    cellIds: [...new Set(records.flatMap(({ parentId }) => parentId ?? []))],
    sessionIds: [...new Set(records.flatMap((record) => sessionIdOf(record) ?? []))],
  };
}
