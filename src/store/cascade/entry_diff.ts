// What a person did to episodes and cases, and which events follow from it.

import { episodeCorrected, episodeWritten, memoryRemoved } from "../../memory/events.ts";
import { type Episode, episodeKind, isCorrected, type Kind, kindAt } from "../../memory/kinds/mod.ts";
import { type Owner, ownerKey } from "../../memory/owner.ts";
import type { OwnerMemory } from "../../memory/owner_memory.ts";
import { factsOf } from "../../memory/visibility.ts";
import type { Emitted } from "../../support/events.ts";
import { forEachPaced } from "../../support/pacing.ts";
import { isTracked, type TrackedEntry, trackedHash, trackedIn } from "../catalogue/tracked_entries.ts";
import { isUnreadable } from "../markdown/problem.ts";
import type { ParsedFile } from "../markdown/read_file.ts";
import type { Sql } from "../sql/database.ts";

/** The differences between some files of an owner and what the catalogue knew of them. */
export class EntryDiff {
  readonly changed: TrackedEntry[] = [];
  readonly gone: TrackedEntry[] = [];
  /** Corrected episodes that lack a `written_hash`, as EverOS's do, each with the hash that it had. */
  readonly unmarked = new Map<string, string>();
  readonly #corrected: string[] = [];
  readonly #added: Episode[] = [];

  constructor(private readonly owner: Owner) {}

  /** Entries of a file that the catalogue never knew are not news: they come from a rebuild, a move or a checkout. */
  async compare(sql: Sql, kind: Kind, path: string, parsed: ParsedFile, wasKnown: boolean): Promise<void> {
    if (!isTracked(kind) || isUnreadable(parsed.problems)) return;
    const owner = ownerKey(this.owner);
    const former = new Map((wasKnown ? await trackedIn(sql, { owner, path }) : []).map((entry) => [entry.id, entry]));
    await forEachPaced(parsed.records, (record) => {
      const [before, hash] = [former.get(record.id)?.hash, trackedHash(kind, record)];
      former.delete(record.id);
      if (before === hash) return;
      this.changed.push({ owner, path, id: record.id, hash });
      if (kind === episodeKind) this.#noteEpisode(record as Episode, before, wasKnown);
    });
    for (const id of parsed.skipped) former.delete(id);
    for (const entry of former.values()) this.gone.push(entry);
  }

  async events(openMemory: () => Promise<OwnerMemory>): Promise<Emitted[]> {
    const { owner } = this;
    const events: Emitted[] = this.#corrected.map((episodeId) => ({
      name: episodeCorrected.name,
      payload: { owner, episodeId },
    }));
    if (this.#added.length + this.gone.length === 0) return events;

    const memory = await openMemory();
    for (const episode of this.#added) {
      // Receipts keep work on our own episodes from being done twice. EverOS's have none, and come with their facts.
      const isEveros = episode.writtenHash === null && factsOf(memory, episode).length > 0;
      if (episode.deprecatedBy !== null || isEveros) continue;
      events.push({ name: episodeWritten.name, payload: { owner, episodeId: episode.id, verbatim: episode.verbatim } });
    }
    for (const [kind, entries] of Map.groupBy(this.gone, ({ path }) => kindAt(owner.track, path)!)) {
      // An entry may only have moved to another file.
      const ids = entries.map(({ id }) => id).filter((id) => !memory.get(kind, id));
      if (ids.length > 0) events.push({ name: memoryRemoved.name, payload: { owner, kind: kind.name, ids } });
    }
    return events;
  }

  #noteEpisode(episode: Episode, before: string | undefined, wasKnown: boolean): void {
    if (before !== undefined && episode.writtenHash === null) this.unmarked.set(episode.id, before);
    if (before !== undefined || isCorrected(episode)) this.#corrected.push(episode.id);
    else if (wasKnown) this.#added.push(episode);
  }
}
