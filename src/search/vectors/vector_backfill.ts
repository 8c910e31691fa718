import { setTimeout as sleep } from "node:timers/promises";
import { type Owner, ownerKey, ownerOfKey } from "../../memory/owner.ts";
import type { Embedder } from "../../providers/models/embedder.ts";
import { versionOf } from "../../store/catalogue/catalogue.ts";
import {
  countUnembedded,
  markAllUnembedded,
  noteUnembedded,
  ownersToEmbed,
  unembeddedOf,
} from "../../store/catalogue/unembedded.ts";
import type { Folders } from "../../store/root/folders.ts";
import { OwnerLocks } from "../../store/root/owner_locks.ts";
import type { Database } from "../../store/sql/database.ts";
import { writeProperty } from "../../store/sql/properties.ts";
import type { Clock } from "../../support/clock.ts";
import { saturated } from "../../support/errors.ts";
import { Routine } from "../../support/routine.ts";
import type { Indexes } from "../shards/indexes.ts";

const POLL_MS = 250;
const OWNERS_PER_TURN = 64;
/** One large owner gives way to the others after this many batches, */
const BATCHES_PER_OWNER = 32;
/** or after this many times what loading them took, since the others may push them out of memory again. */
const WORK_PER_LOAD = 10;
/**
 * So many adds in so short a time keep a processor busy. Embedding leaves the others to such a burst, up to a limit. A
 * pause that a slow sync could explain does not end it.
 */
const BURST = { adds: 16, ms: 40, pauseMs: 200, longestMs: 10_000 };
/** How many messages adds may get ahead of a working embedder. Half way there, it stops giving way to them. */
const MAX_BACKLOG = 250_000;
/** Large adds take turns, and this bridges the gap between two. */
const BETWEEN_LARGE_ADDS_MS = 2000;

export interface BackfillParts {
  database: Database;
  folders: Folders;
  indexes: Pick<Indexes, "shardOf" | "scrub" | "backendProblem">;
  embedder: Embedder;
  /** Changes when vectors would have to be stored again. */
  backendId: string;
  clock: Clock;
}

/** Embeds whatever lacks a vector. That one query covers new messages, outages, first starts and a new model. */
export class VectorBackfill {
  readonly routine: Routine;
  /** When the latest adds came, oldest first. */
  readonly #lastAdds: number[] = Array(BURST.adds).fill(-Infinity);
  #burstEnd = 0;
  /** Messages that this process took in, less the passages that it has embedded since. */
  #backlog = 0;
  #cursor = "";
  #pausedUntil = 0;
  readonly #largeAdds = { owners: new Set<string>(), underWay: 0, endedAt: 0 };

  /** Keeps nodes from embedding the same owner. Null where there is one node. */
  readonly #claims: OwnerLocks | null;

  constructor(private readonly parts: BackfillParts) {
    this.#claims = parts.database.shared ? new OwnerLocks(parts.folders, "embedding") : null;
    this.routine = new Routine("Embedding", parts.clock, POLL_MS, () => this.#turn());
  }

  /** Marks every owner as lacking vectors if the embedder, or the place where they are kept, has changed. */
  async adoptEmbedder(): Promise<void> {
    const { database, backendId } = this.parts;
    await database.write(async ({ sql }) => {
      const changed = await writeProperty(sql, "embedder", backendId);
      if (changed) await markAllUnembedded(sql);
    });
  }

  async revisitAll(): Promise<void> {
    await this.parts.database.write(({ sql }) => markAllUnembedded(sql));
  }

  /** The passages still to embed: an estimate for owners not looked at yet, and zero only when there are none. */
  pending(): Promise<number> {
    return countUnembedded(this.parts.database.sql);
  }

  /** Throws if adds are too far ahead. An outage of the embedder never refuses one: it would last as long as that does. */
  async admit(messages: number): Promise<void> {
    const { embedder, indexes } = this.parts;
    if (embedder.problem || embedder.languageProblem || indexes.backendProblem) return;
    if (this.#backlog >= MAX_BACKLOG) await this.#recount();
    if (this.#backlog >= MAX_BACKLOG) throw saturated(`${MAX_BACKLOG} messages are waiting for their vectors`);
    this.#backlog += messages;
    const now = performance.now();
    this.#lastAdds.push(now);
    if (now - this.#lastAdds.shift()! < BURST.ms) this.#burstEnd = now + BURST.pauseMs;
  }

  /** Such an add and its owners' indexes each take many times its size, so the indexes wait until no large add does. */
  postponeForLargeAdd(owners: readonly Owner[]): Disposable {
    const large = this.#largeAdds;
    for (const owner of owners) large.owners.add(ownerKey(owner));
    large.underWay++;
    return {
      [Symbol.dispose]: () => void Object.assign(large, { underWay: large.underWay - 1, endedAt: performance.now() }),
    };
  }

  #isPostponed(key: string): boolean {
    const { owners, underWay, endedAt } = this.#largeAdds;
    if (underWay === 0 && performance.now() - endedAt > BETWEEN_LARGE_ADDS_MS) owners.clear();
    return owners.has(key);
  }

  /** Messages that were sent again, or refused, left nothing to embed. */
  async #recount(): Promise<void> {
    const pending = await this.pending();
    this.#backlog = Math.min(this.#backlog, pending);
  }

  async #turn(): Promise<void> {
    const { database, embedder, indexes, clock } = this.parts;
    if (clock.now() < this.#pausedUntil) return;
    const owners = await ownersToEmbed(database.sql, this.#cursor, OWNERS_PER_TURN);
    if (this.#backlog > 0) await this.#recount();
    if (owners.length === 0) this.#cursor = "";
    let hasWorked = false;
    for (const key of owners) {
      if (this.routine.stopped) return;
      this.#cursor = key;
      try {
        if (!this.#isPostponed(key) && await this.#take(key)) hasWorked = true;
      } catch (error) {
        // Texts that wait for the model of their language hold up nobody else's.
        if (embedder.languageProblem && !embedder.problem) continue;
        this.#pausedUntil = clock.now() + 1000;
        // The embedder and the backend report their own trouble, in /health.
        if (!embedder.problem && !indexes.backendProblem && !this.routine.stopped) throw error;
        return;
      }
    }
    // Owners that other nodes are embedding are no reason to hurry back.
    if (hasWorked || (owners.length === 0 && await this.pending() > 0)) this.routine.wake();
  }

  /** False if another node has this owner. */
  async #take(key: string): Promise<boolean> {
    if (!this.#claims) return await this.#embedOwner(key).then(() => true);
    return await this.#claims.runIfFree(key, async () => {
      if (await unembeddedOf(this.parts.database.sql, key) > 0) await this.#embedOwner(key);
    });
  }

  async #embedOwner(key: string): Promise<void> {
    const { database, indexes } = this.parts;
    await this.#giveWay();
    const version = await versionOf(database.sql, key);
    const openedAt = performance.now();
    const owner = ownerOfKey(key);
    const shard = indexes.shardOf(owner);
    let missing = await shard.missingVectors(owner);
    const turnEnd = openedAt + WORK_PER_LOAD * (performance.now() - openedAt);
    const hasTurn = (batch: number): boolean => batch < BATCHES_PER_OWNER || performance.now() < turnEnd;
    for (let batch = 0; hasTurn(batch) && missing > 0 && !this.routine.stopped; batch++) {
      if (batch > 0) await this.#giveWay();
      const before = missing;
      missing = await shard.embedSome(owner);
      this.#backlog = Math.max(0, this.#backlog - Math.max(0, before - missing));
    }
    if (missing === 0 && await shard.isWornOut(owner)) await indexes.scrub(owner);
    await database.write(({ sql }) => noteUnembedded(sql, key, version, missing));
  }

  async #giveWay(): Promise<void> {
    if (this.#backlog > MAX_BACKLOG / 2) return;
    const limit = performance.now() + BURST.longestMs;
    while (performance.now() < Math.min(limit, this.#burstEnd)) await sleep(BURST.ms);
  }
}
