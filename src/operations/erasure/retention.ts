import { caseKind, episodeKind, sourceKind } from "../../memory/kinds/mod.ts";
import { everythingIn } from "../../memory/lineage.ts";
import type { Owner, Scope, Session } from "../../memory/owner.ts";
import { DAY_MS, utcDate } from "../../memory/time.ts";
import { ownersWithEntriesBy } from "../../store/catalogue/catalogue.ts";
import { expiredSessions, hasExpiries, noteExpiries } from "../../store/catalogue/expiries.ts";
import type { IncomingMessage } from "../../store/catalogue/identities.ts";
import type { Sql } from "../../store/sql/database.ts";
import type { Clock } from "../../support/clock.ts";
import { unavailable } from "../../support/errors.ts";
import { Routine } from "../../support/routine.ts";
import type { Services } from "../services.ts";
import { fewAtATime } from "./journal.ts";
import { eraseExpired, PATIENCE_MS } from "./strategies.ts";
import { type Expired, selectionOf, textAfter } from "./target.ts";

const HOUR_MS = 3_600_000;

/**
 * Erases messages once they expire. The catalogue has each session's deadlines, which the markdown gives back after a
 * rebuild. The retention period is enforced an hour's worth at a time, since each erasure has an index built again.
 */
export class Retention {
  readonly routines: Routine[];
  readonly #periodMs: number;
  readonly #intervalMs: number;

  constructor(private readonly services: () => Services, clock: Clock, periodDays: number) {
    this.#periodMs = Math.round(periodDays * DAY_MS);
    this.#intervalMs = Math.round(Math.min(Math.max(this.#periodMs / 24, 1000), HOUR_MS));
    this.routines = [new Routine("Erasing expired messages", clock, 1000, () => this.#eraseDue())];
    if (this.#periodMs > 0) {
      this.routines.push(new Routine("Erasing old messages", clock, this.#intervalMs, () => this.#eraseOld()));
    }
  }

  /** Gives a session the deadlines that the retention period sets for its new messages. */
  async noteAdded(sql: Sql, session: Session, incoming: readonly IncomingMessage[]): Promise<void> {
    if (this.#periodMs === 0) return;
    const roundedUp = (time: number): number => Math.ceil(time / this.#intervalMs) * this.#intervalMs;
    const deadlines = incoming.map(({ message }) => ({ expiresAt: roundedUp(message.timestamp + this.#periodMs + 1) }));
    await noteExpiries(sql, session, deadlines);
  }

  /**
   * Resolves when nothing that has expired is left in these users' memory or, without any, in the scope. A read that
   * waits for this serves nothing past its time, however far behind the sweep is.
   */
  async catchUp(scope: Scope | null, users: Owner[]): Promise<void> {
    const { cascade, database: { sql }, clock } = this.services();
    await cascade.recallMessagesOf(() => users);
    if (!await hasExpiries(sql, clock.now())) return;
    const sessions = await expiredSessions(sql, clock.now(), { scope, users });
    const outcomes = await fewAtATime(sessions, (session) => this.#erase({ session, owner: null }));
    if (outcomes.includes(false)) throw unavailable("Memory that has expired is still being erased; see /health");
  }

  async #eraseDue(): Promise<void> {
    const { database: { sql }, clock } = this.services();
    const sessions = await expiredSessions(sql, clock.now(), { scope: null, users: [] });
    await fewAtATime(sessions, async (session) => {
      if (!this.routines[0].stopped) await this.#erase({ session, owner: null });
    });
  }

  /** For what was said before the period was set or shortened, and what came in other ways than by `add`. */
  async #eraseOld(): Promise<void> {
    const { database: { sql }, reader, cascade } = this.services();
    await cascade.ready;
    const lastDay = utcDate(this.#expiry().saidBefore!);
    for (const owner of await ownersWithEntriesBy(sql, [sourceKind, episodeKind, caseKind], lastDay)) {
      if (this.routines[0].stopped) return;
      const [memory, target] = [await reader.open(owner), { ...this.#expiry(), owner }];
      const hasOld = memory.all(sourceKind).some((source) => textAfter(target, source) === null) ||
        everythingIn(memory).some(selectionOf(target, memory).picks);
      if (hasOld) await this.#erase({ owner });
    }
  }

  /** Says whether it is done. If not, it goes on by itself. */
  async #erase(where: { session: Session; owner: null } | { owner: Owner }): Promise<boolean> {
    const { database, scheduler } = this.services();
    const target: Expired = { ...this.#expiry(), ...where };
    const runId = await database.write((tx) => scheduler.enqueue(tx, eraseExpired, target));
    return await scheduler.outcomeOf([runId], PATIENCE_MS) === "success";
  }

  #expiry(): Pick<Expired, "what" | "now" | "saidBefore"> {
    const now = this.services().clock.now();
    return { what: "expired", now, saidBefore: this.#periodMs > 0 ? now - this.#periodMs : null };
  }
}
