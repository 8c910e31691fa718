import { episodeCorrected, episodeWritten } from "../memory/events.ts";
import {
  type AgentCase,
  caseKind,
  episodeKind,
  type LogRecord,
  sessionIdOf,
  type Source,
  sourceKind,
} from "../memory/kinds/mod.ts";
import { type Owner, ownerKey, ownerOfKey, type Session, sessionKey } from "../memory/owner.ts";
import type { OwnerMemory } from "../memory/owner_memory.ts";
import { sourcesOf } from "../memory/visibility.ts";
import type { Run } from "../ome/run.ts";
import type { Services } from "../services.ts";
import { bury } from "../sessions/tombstones.ts";
import { dropOwner } from "../store/catalogue.ts";
import type { Transaction } from "../store/database.ts";
import { dropHolder, holdersOfSession, sessionsHeldBy } from "../store/holders.ts";
import { inBatches } from "../support/pacing.ts";
import { type Counts, countsBy, sumOf } from "./counts.ts";
import { Fallout, type Picks } from "./fallout.ts";
import { BufferErasure } from "./from_buffers.ts";
import { FileErasure, type Retold } from "./from_files.ts";
import { dropFinishedRuns, purgeRuns } from "./from_runs.ts";
import { barPendingCases } from "./pending_cases.ts";
import type { Target } from "./target.ts";

/** So that an owner with thousands of sessions holds up nobody else's requests. */
const SESSIONS_PER_COMMIT = 8;

/** What one owner lost. It is a step's result, so it holds ids only. */
interface Loss {
  counts: Counts;
  /** The cells that lost messages, and their sessions. */
  cellIds: string[];
  sessionIds: string[];
  retold: Retold[];
}

/**
 * Erases one target as steps of a run. It goes the way that memory flows: buffers, their holders' files, then the
 * agents who learned from them. After each, the runs that may have read it start again, so none can carry it on.
 */
export class Erasure {
  constructor(
    private readonly run: Run<unknown>,
    private readonly services: Services,
    private readonly target: Target,
    /** Sets its steps apart from those of the run's other targets. */
    private readonly name: string,
  ) {}

  async carryOut(): Promise<Counts> {
    const { sessions, holders } = await this.#step("survey", () => this.#survey());
    const buffered = await this.#step("buffers", () => this.#eraseBuffers(sessions));
    const losses: Loss[] = [];
    for (const owner of holders) losses.push(await this.#eraseFiles(owner));

    const sessionIds = new Set([...losses.flatMap((loss) => loss.sessionIds), ...sessions.map(({ id }) => id)]);
    const touched = [...sessionIds].map((id) => this.#sessionNamed(id));
    const pupils = await this.#step("agents", () => this.#agentsIn(touched));
    const cases = this.#picksCasesFrom(new Set(losses.flatMap(({ cellIds }) => cellIds)), sessionIds);
    const learned: Loss[] = [];
    for (const agent of pupils) learned.push(await this.#eraseRecords("cases", agent, cases));

    await this.#step("sessions", () => this.#inEach(touched, (tx, session) => this.#tidy(tx, session)));
    await this.#transaction("retell", (tx) => this.#queueRetelling(tx, holders, losses));
    const changed = [...holders, ...pupils.filter((_, at) => learned[at].counts.agent_cases > 0)];
    for (const owner of changed) await this.services.indexes.scrub(owner);
    return sumOf([buffered, ...[...losses, ...learned].map(({ counts }) => counts)]);
  }

  async #survey(): Promise<{ sessions: Session[]; holders: Owner[] }> {
    const { target, services: { database: { sql } } } = this;
    if ("session" in target) {
      const holders = target.owner ? [target.owner] : (await holdersOfSession(sql, target.session)).map(ownerOfKey);
      // Users before agents.
      return { sessions: [target.session], holders: holders.sort((a, b) => b.track.localeCompare(a.track)) };
    }
    const cells = target.what === "records" ? target.ids : undefined;
    return { sessions: await sessionsHeldBy(sql, ownerKey(target.owner), cells), holders: [target.owner] };
  }

  async #eraseBuffers(sessions: Session[]): Promise<Counts> {
    const { services, target } = this;
    await barPendingCases(services, target);
    if (target.what === "owner") await services.writer.abandon(target.owner);
    return sumOf(await this.#inEach(sessions, (tx, session) => new BufferErasure(services, tx, session).erase(target)));
  }

  #eraseFiles(owner: Owner): Promise<Loss> {
    const { target } = this;
    if (target.what === "owner") return this.services.writer.locked(owner, () => this.#eraseFolder(owner));
    return this.#eraseRecords("records", owner, picksOf(target));
  }

  async #eraseFolder(owner: Owner): Promise<Loss> {
    const { reader, folders } = this.services;
    const loss = await this.#step("inventory", async (): Promise<Loss> => {
      const memory = await reader.openChecked(owner);
      const sources = memory.all(sourceKind);
      const bySession = [...Map.groupBy(this.#heldByNoOther(memory, sources), ({ sessionId }) => sessionId)];
      await this.#inEach(bySession, (tx, [id, messages]) => this.#bury(tx, id, messages));
      return {
        counts: countsBy((kind) => memory.count(kind)),
        ...cellsOf([...sources, ...memory.all(episodeKind)]),
        retold: [],
      };
    });
    await this.#step("folder", () => folders.remove(owner));
    await this.#transaction("catalogue", async (tx) => {
      await purgeRuns(this.services, tx, { owner: ownerKey(owner) });
      await dropOwner(tx.sql, ownerKey(owner));
    });
    reader.evict(ownerKey(owner));
    return loss;
  }

  async #eraseRecords(step: string, owner: Owner, picks: Picks): Promise<Loss> {
    const { target, services: { writer, scheduler, clock, settings } } = this;
    const key = ownerKey(owner);
    const loss = await writer.commit(owner, async (draft): Promise<Loss> => {
      const memory = await draft.memory();
      const fallout = new Fallout(memory, picks);
      const circumstances = {
        now: clock.now(),
        zone: settings.memory.timezone,
        sparesSkills: target.what === "session",
      };
      const { counts, retold } = await new FileErasure(draft, memory, fallout, circumstances).fillDraft();
      const sources = fallout.of(sourceKind);
      for (const [id, messages] of Map.groupBy(this.#heldByNoOther(memory, sources), ({ sessionId }) => sessionId)) {
        draft.transact((tx) => this.#bury(tx, id, messages));
      }
      const lost = cellsOf([...sources, ...fallout.of(episodeKind), ...fallout.of(caseKind)]);
      const named = "session" in target ? [target.session.id] : [];
      for (const id of fallout.emptiedOf([...lost.sessionIds, ...named])) {
        draft.transact((tx) => dropHolder(tx.sql, this.#sessionNamed(id), key));
      }
      return { counts, retold, ...lost };
    }, this.run.once(`${this.name} ${step} of ${key}`));
    await this.#transaction(`runs on ${step} of ${key}`, (tx) => scheduler.rewind(tx, { owner: key }));
    return loss;
  }

  /** The messages that go for good. Where only one user's copy of a group chat goes, a resend is still a resend. */
  #heldByNoOther(memory: OwnerMemory, sources: Source[]): Source[] {
    if (!this.target.owner) return sources;
    const isOthers = ({ role, senderId }: Source): boolean => role === "user" && senderId !== memory.owner.id;
    return [...Map.groupBy(sources, ({ parentId }) => parentId)]
      .flatMap(([cellId, erased]) => sourcesOf(memory, cellId).some(isOthers) ? [] : erased);
  }

  async #agentsIn(sessions: Session[]): Promise<Owner[]> {
    if (this.target.owner && this.target.owner.track !== "user") return [];
    const keys = await this.#inEach(sessions, ({ sql }, session) => holdersOfSession(sql, session));
    return [...new Set(keys.flat())].map(ownerOfKey).filter(({ track }) => track === "agent");
  }

  #picksCasesFrom(cellIds: Set<string>, sessionIds: Set<string>): Picks {
    const { what, owner } = this.target;
    const isWhollyGone = ({ sessionId, userIds }: AgentCase): boolean =>
      (what === "owner" || what === "session") && sessionIds.has(sessionId ?? "") &&
      // A case from EverOS does not say whose it is.
      (!owner || userIds.length === 0 || userIds.includes(owner.id));
    return (kind, record) =>
      kind !== sourceKind &&
      (cellIds.has(record.parentId ?? "") || (kind === caseKind && isWhollyGone(record as AgentCase)));
  }

  /** Once nobody holds anything from a session, its row, its runs and its identities go too. */
  async #tidy(tx: Transaction, session: Session): Promise<void> {
    const { services, target } = this;
    const labels = { session: sessionKey(session) };
    await services.sessions.decide(tx, session, (state) => ({ state, cells: [] }));
    if ((await holdersOfSession(tx.sql, session)).length === 0) {
      await services.sessions.end(tx, session);
      await this.#bury(tx, session.id);
      await purgeRuns(services, tx, labels);
    } else if (target.what === "owner" || target.what === "session") {
      await dropFinishedRuns(tx, labels);
    }
  }

  /** Not before the old cases are gone, or a new one could go with them. */
  async #queueRetelling(tx: Transaction, owners: Owner[], losses: Loss[]): Promise<void> {
    const { scheduler } = this.services;
    for (const [at, owner] of owners.entries()) {
      for (const { episodeId, verbatim } of losses[at].retold) {
        await scheduler.emit(tx, episodeCorrected, { owner, episodeId });
        await scheduler.emit(tx, episodeWritten, { owner, episodeId, verbatim });
      }
    }
  }

  #bury({ sql }: Transaction, sessionId: string, messages?: Source[]): Promise<void> {
    return bury(sql, sessionKey(this.#sessionNamed(sessionId)), this.services.clock.now(), messages);
  }

  #sessionNamed(id: string): Session {
    const { appId, projectId } = "session" in this.target ? this.target.session : this.target.owner;
    return { appId, projectId, id };
  }

  async #inEach<Item, T>(items: Item[], work: (tx: Transaction, item: Item) => Promise<T>): Promise<T[]> {
    const results: T[] = [];
    for (const batch of inBatches(items, SESSIONS_PER_COMMIT)) {
      results.push(...await Promise.all(batch.map((item) => this.services.database.write((tx) => work(tx, item)))));
    }
    return results;
  }

  #step<T>(name: string, work: () => Promise<T>): Promise<T> {
    return this.run.step(`${this.name} ${name}`, work);
  }

  #transaction(name: string, work: (tx: Transaction) => Promise<void>): Promise<void> {
    return this.run.transaction(`${this.name} ${name}`, work);
  }
}

function picksOf(target: Exclude<Target, { what: "owner" }>): Picks {
  switch (target.what) {
    case "session":
      return (_kind, record) => sessionIdOf(record) === target.session.id;
    case "message":
      return (kind, record) =>
        kind === sourceKind && sessionIdOf(record) === target.session.id &&
        (record as Source).messageId === target.messageId;
    case "records":
      return (kind, { id, parentId }) =>
        target.ids.includes(id) || (kind === episodeKind && target.ids.includes(parentId ?? ""));
  }
}

function cellsOf(records: LogRecord[]): Pick<Loss, "cellIds" | "sessionIds"> {
  return {
    cellIds: [...new Set(records.flatMap(({ parentId }) => parentId ?? []))],
    sessionIds: [...new Set(records.flatMap((record) => sessionIdOf(record) ?? []))],
  };
}
