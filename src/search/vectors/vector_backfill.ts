import { setTimeout as sleep } from "node:timers/promises";
import { sql as raw } from "kysely";
import { ownerOfKey } from "../../memory/owner.ts";
import type { Embedder } from "../../providers/models/embedder.ts";
import { versionOf } from "../../store/catalogue/catalogue.ts";
import type { Folders } from "../../store/root/folders.ts";
import { OwnerLocks } from "../../store/root/owner_locks.ts";
import type { Database } from "../../store/sql/database.ts";
import { writeProperty } from "../../store/sql/properties.ts";
import type { Clock } from "../../support/clock.ts";
import { Routine } from "../../support/routine.ts";
import type { Indexes } from "../shards/indexes.ts";

const POLL_MS = 250;
const OWNERS_PER_TURN = 64;
/** One large owner gives way to the others after this many batches, */
const BATCHES_PER_OWNER = 32;
/** or after this many times what loading them took, since the others may push them out of memory again. */
const WORK_PER_LOAD = 10;
/** Adds this close together mean load, and embedding then leaves the processors to them, up to a limit. */
const QUIET_MS = 10;
const MAX_COURTESY_MS = 1000;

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
  #lastWrite = -Infinity;
  #cursor = "";
  #pausedUntil = 0;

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
      if (changed) await sql.updateTable("owners").set({ unembedded: raw`unembedded + 1` }).execute();
    });
  }

  /** The passages still to embed: an estimate for owners not looked at yet, and zero only when there are none. */
  async pending(): Promise<number> {
    const { total } = await this.parts.database.sql.selectFrom("owners")
      .select(({ fn }) => fn.sum<number | null>("unembedded").as("total")).where("unembedded", ">", raw.lit(0))
      .executeTakeFirstOrThrow();
    return Number(total ?? 0);
  }

  noteWrite(): void {
    this.#lastWrite = performance.now();
  }

  async #turn(): Promise<void> {
    const { database, embedder, indexes, clock } = this.parts;
    if (clock.now() < this.#pausedUntil) return;
    const owners = await database.sql.selectFrom("owners").select("key").where("unembedded", ">", raw.lit(0))
      .where("key", ">", this.#cursor).orderBy("key").limit(OWNERS_PER_TURN).execute();
    if (owners.length === 0) this.#cursor = "";
    let hasWorked = false;
    for (const { key } of owners) {
      if (this.routine.stopped) return;
      this.#cursor = key;
      try {
        if (await this.#take(key)) hasWorked = true;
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
      const { unembedded = 0 } = await this.parts.database.sql.selectFrom("owners").select("unembedded")
        .where("key", "=", key).executeTakeFirst() ?? {};
      if (unembedded > 0) await this.#embedOwner(key);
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
      missing = await shard.embedSome(owner);
    }
    if (missing === 0 && await shard.isWornOut(owner)) await indexes.scrub(owner);
    await database.write(({ sql }) =>
      sql.updateTable("owners").where("key", "=", key)
        .set({
          unembedded: raw`${missing} + case when version = ${version} then 0 else 1 end`,
        }).execute()
    );
  }

  async #giveWay(): Promise<void> {
    const limit = performance.now() + MAX_COURTESY_MS;
    while (performance.now() - this.#lastWrite < QUIET_MS && performance.now() < limit) await sleep(2 * QUIET_MS);
  }
}
