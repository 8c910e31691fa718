import { episodeCorrected, episodeWritten } from "../../memory/events.ts";
import { LIBRARY_TRACKS, type Owner, ownerKey, type Session, sessionKey } from "../../memory/owner.ts";
import { dropExpiries } from "../../store/catalogue/expiries.ts";
import { deleteFinishedRuns } from "../../store/runs/history.ts";
import type { Transaction } from "../../store/sql/database.ts";
import type { Services } from "../services.ts";
import { type Counts, memoriesIn, sumOf } from "./counts.ts";
import type { Selection } from "./erasure_set.ts";
import { clearEvents } from "./events.ts";
import { FileErasure, type Loss } from "./files.ts";
import { barPendingCases, fewAtATime, labelOfRecord, purgeRuns, type Steps, stepsUnder, writeEach } from "./journal.ts";
import { eraseFromStores } from "./stores.ts";
import { agentsOf, distinctOwners, distinctSessions, possessionsOf, sparingFor, survey } from "./survey.ts";
import { lessonsOf, selectionOf, takesWholeSessions, type Target } from "./target.ts";

/**
 * Erases one target as steps of a run. It goes the way that memory flows: buffers, their holders' files, then the
 * agents who learned from them. After each, the runs that may have read it start again, so none can carry it on.
 */
export class Erasure {
  constructor(private readonly services: Services, private readonly steps: Steps, private readonly target: Target) {}

  async carryOut(): Promise<Counts> {
    const { steps, target, services, services: { database } } = this;
    const { sessions, holders, sparing, possessions } = await steps.step("look round", async () => {
      const found = await survey(database.sql, target);
      return {
        ...found,
        sparing: await sparingFor(services, target, found),
        possessions: await possessionsOf(services, target),
      };
    });
    // An owner's runs go whole.
    if (target.what !== "owner") await steps.step("events", () => clearEvents(services, target, { holders, sessions }));
    const buffered = await steps.step("buffers", () => this.#eraseBuffers(sessions));
    if (target.what === "records" && LIBRARY_TRACKS.includes(target.owner.track)) {
      await steps.transaction("ingestion", async (tx) => {
        for (const id of target.ids) await purgeRuns(services, tx, { session: labelOfRecord(target.owner, id) });
      });
    }
    const held: Loss[] = [];
    for (const holder of holders) {
      const files = this.#filesOf(holder, "held by");
      held.push(
        await (target.what === "owner"
          ? files.eraseFolder()
          : files.eraseRecords((memory) => ({ ...selectionOf(target, memory), sparing }))),
      );
    }
    const touched = distinctSessions([...sessions, ...held.flatMap((loss) => loss.sessions)]);
    const lessons = { ...lessonsOf(target, held.flatMap(({ cellIds }) => cellIds), touched), sparing };
    const losses = [...held, ...await this.#eraseLessons(lessons, touched, possessions.agents)];
    for (const base of possessions.bases) losses.push(await this.#filesOf(base, "owned by").eraseFolder());

    await steps.step("sessions", () => fewAtATime(touched, (session) => this.#tidy(session)));
    await steps.transaction("regeneration", (tx) => this.#queueRegeneration(tx, held));
    const counts = sumOf([buffered, ...losses.map((loss) => loss.counts)]);
    const foundAny = memoriesIn(counts) + counts.messages > 0 || losses.some(({ ids }) => ids?.length);
    await eraseFromStores(services, { target, losses, sessions: touched, foundAny });
    return counts;
  }

  async #eraseBuffers(sessions: Session[]): Promise<Counts> {
    const { services, target } = this;
    // A node that wakes after another has finished this must not erase what was added since.
    const { checkLease } = this.steps.once("each buffer");
    await barPendingCases(services, target);
    const cellIds = target.what === "records" ? target.ids : undefined;
    const messages = target.what === "message" || target.what === "expired" ? target : undefined;
    const erased = await fewAtATime(
      sessions,
      (session) =>
        services.sessions.send(session, { type: "erase", owner: target.owner, cellIds, messages }, async (tx) => {
          await checkLease(tx);
          await services.scheduler.rewind(tx, { session: sessionKey(session) });
        }),
    );
    return sumOf(erased.map(({ cells, messages }) => ({ episodes: cells, messages })));
  }

  /** Returns the losses of the agents who had learned something from what users lost. */
  async #eraseLessons(lessons: Selection, sessions: Session[], others: Owner[]): Promise<Loss[]> {
    const { target, steps, services: { database } } = this;
    if (target.owner && target.owner.track !== "user") return [];
    const agents = await steps.step("agents", async () => {
      const learners = await writeEach(database, sessions, ({ sql }, session) => agentsOf(sql, session));
      return distinctOwners([...learners.flat(), ...others]);
    });
    const losses: Loss[] = [];
    for (const agent of agents) losses.push(await this.#filesOf(agent, "learned by").eraseRecords(() => lessons));
    return losses.filter(({ ids }) => ids?.length);
  }

  /** Once nobody holds anything from a session, its row, its runs, its identities and its deadlines go too. */
  async #tidy(session: Session): Promise<void> {
    const labels = { session: sessionKey(session) };
    await this.services.sessions.send(session, { type: "end" }, async (tx, { ended }) => {
      if (ended) {
        await purgeRuns(this.services, tx, labels);
        await dropExpiries(tx.sql, session);
      } else if (takesWholeSessions(this.target)) {
        // Their history names those who left.
        await deleteFinishedRuns(tx.sql, labels);
      }
    });
  }

  /** Not before the old cases are gone, or a new one could go with them. */
  async #queueRegeneration(tx: Transaction, losses: Loss[]): Promise<void> {
    const { scheduler } = this.services;
    for (const { owner, regenerated } of losses) {
      for (const { episodeId, verbatim } of regenerated) {
        await scheduler.emit(tx, episodeCorrected, { owner, episodeId });
        await scheduler.emit(tx, episodeWritten, { owner, episodeId, verbatim });
      }
    }
  }

  #filesOf(owner: Owner, part: string): FileErasure {
    return new FileErasure(this.services, stepsUnder(`${part} ${ownerKey(owner)}`, this.steps), this.target, owner);
  }
}
