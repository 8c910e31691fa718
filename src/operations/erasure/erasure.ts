import { episodeCorrected, episodeWritten } from "../../memory/events.ts";
import {
  type Owner,
  ownerKey,
  ownerOfKey,
  type Session,
  sessionKey,
  sessionOfKey,
  sharedSession,
} from "../../memory/owner.ts";
import type { Services } from "../services.ts";
import { holdersOfSession, holdingsWithId, sessionsHeldBy } from "../../store/catalogue/holders.ts";
import type { Transaction } from "../../store/sql/database.ts";
import { absent } from "../../support/files.ts";
import { type Counts, sumOf } from "./counts.ts";
import { eraseFromEveros } from "./from_everos.ts";
import { type Loss, OwnerErasure } from "./from_owner.ts";
import { dropFinishedRuns, purgeRuns } from "./from_runs.ts";
import { barPendingCases } from "./pending_cases.ts";
import { picksLessons, picksOf } from "./picks.ts";
import { fewAtATime, type Steps, stepsUnder, writeEach } from "./steps.ts";
import { sessionNamed, takesWholeSessions, type Target } from "./target.ts";

/**
 * Erases one target as steps of a run. It goes the way that memory flows: buffers, their holders' files, then the
 * agents who learned from them. After each, the runs that may have read it start again, so none can carry it on.
 */
export class Erasure {
  constructor(private readonly services: Services, private readonly steps: Steps, private readonly target: Target) {}

  async carryOut(): Promise<Counts> {
    const { steps, target, services: { folders, indexes, uploads } } = this;
    const { sessions, holders } = await steps.step("survey", () => this.#survey());
    const buffered = await steps.step("buffers", () => this.#eraseBuffers(sessions));
    const held: Loss[] = [];
    for (const holder of holders) held.push(await this.#eraseHeld(holder));

    const lost = held.flatMap((loss) => loss.sessions ?? loss.sessionIds.map((id) => sessionNamed(target, id)));
    const touched = [...new Set([...sessions, ...lost].map(sessionKey))].map(sessionOfKey);
    const losses = [...held, ...await this.#eraseLessons(touched, held)];
    await steps.step("sessions", () => fewAtATime(touched, (session) => this.#tidy(session)));
    await steps.transaction("retelling", (tx) => this.#queueRetelling(tx, held));
    await uploads.forget([...touched.map(sessionKey), ...target.what === "owner" ? [ownerKey(target.owner)] : []]);
    // An export that was interrupted may have left a copy.
    await Deno.remove(folders.transfer(), { recursive: true }).catch(absent);
    for (const { owner } of losses) await indexes.scrub(owner);
    const counts = sumOf([buffered, ...losses.map((loss) => loss.counts)]);
    const user = target.what === "owner" && target.owner.track === "user" ? target.owner : null;
    await eraseFromEveros(folders.root, {
      sessions: touched.filter(({ userId }) => !userId),
      user,
      hasLosses: Object.values(counts).some(Boolean),
    });
    return counts;
  }

  async #survey(): Promise<{ sessions: Session[]; holders: Owner[] }> {
    const { target, services: { database: { sql } } } = this;
    if ("session" in target) {
      const holdings = await holdingsWithId(sql, target.session, target.owner);
      const sessions = holdings.map(({ session }) => session);
      // Naming someone else's session must not reach its cases, uploads or runs.
      if (target.owner) return { sessions, holders: [target.owner] };
      return {
        sessions: [...new Set([target.session, ...sessions].map(sessionKey))].map(sessionOfKey),
        holders: [...new Set(holdings.map(({ owner }) => ownerKey(owner)))].map(ownerOfKey),
      };
    }
    const cells = target.what === "records" ? target.ids : undefined;
    return { sessions: await sessionsHeldBy(sql, ownerKey(target.owner), cells), holders: [target.owner] };
  }

  async #eraseBuffers(sessions: Session[]): Promise<Counts> {
    const { services, target } = this;
    // A node that wakes after another has finished this must not erase what was added since.
    const { checkLease } = this.steps.once("each buffer");
    await barPendingCases(services, target);
    const cellIds = target.what === "records" ? target.ids : undefined;
    const messageIds = target.what === "message" ? [target.messageId] : undefined;
    const erased = await fewAtATime(
      sessions,
      (session) =>
        services.sessions.send(session, { type: "erase", owner: target.owner, cellIds, messageIds }, async (tx) => {
          await checkLease(tx);
          await services.scheduler.rewind(tx, { session: sessionKey(session) });
        }),
    );
    return sumOf(erased.map(({ cells, messages }) => ({ episodes: cells, messages })));
  }

  #eraseHeld(holder: Owner): Promise<Loss> {
    const { target } = this;
    const erasure = this.#erasureOf(holder, "held by");
    return target.what === "owner" ? erasure.eraseFolder() : erasure.eraseRecords(picksOf(target));
  }

  /** Returns the losses of the agents who had learned something from what users lost. */
  async #eraseLessons(sessions: Session[], held: Loss[]): Promise<Loss[]> {
    const { target, steps, services: { database } } = this;
    if (target.owner && target.owner.track !== "user") return [];
    const agents = await steps.step("agents", async () => {
      const keys = await writeEach(
        database,
        sessions,
        ({ sql }, session) => holdersOfSession(sql, sharedSession(session)),
      );
      return [...new Set(keys.flat())].map(ownerOfKey).filter(({ track }) => track === "agent");
    });
    const cellIds = new Set(held.flatMap((loss) => loss.cellIds));
    const picks = picksLessons(target, cellIds, new Set(sessions.map(({ id }) => id)));
    const losses: Loss[] = [];
    for (const agent of agents) losses.push(await this.#erasureOf(agent, "learned by").eraseRecords(picks));
    return losses.filter(({ counts }) => counts.agent_cases > 0);
  }

  /** Once nobody holds anything from a session, its row, its runs and its identities go too. */
  async #tidy(session: Session): Promise<void> {
    const labels = { session: sessionKey(session) };
    await this.services.sessions.send(session, { type: "end" }, async (tx, { ended }) => {
      if (ended) await purgeRuns(this.services, tx, labels);
      else if (takesWholeSessions(this.target)) await dropFinishedRuns(tx, labels);
    });
  }

  /** Not before the old cases are gone, or a new one could go with them. */
  async #queueRetelling(tx: Transaction, losses: Loss[]): Promise<void> {
    const { scheduler } = this.services;
    for (const { owner, retold } of losses) {
      for (const { episodeId, verbatim } of retold) {
        await scheduler.emit(tx, episodeCorrected, { owner, episodeId });
        await scheduler.emit(tx, episodeWritten, { owner, episodeId, verbatim });
      }
    }
  }

  #erasureOf(owner: Owner, part: string): OwnerErasure {
    return new OwnerErasure(this.services, stepsUnder(`${part} ${ownerKey(owner)}`, this.steps), this.target, owner);
  }
}
