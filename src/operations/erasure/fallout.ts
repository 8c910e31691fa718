// What has to go with the records that were picked for erasure. No I/O.

import {
  correctionKind,
  type Episode,
  episodeKind,
  feedbackKind,
  type Kind,
  KINDS,
  type LogKind,
  type LogRecord,
  type MemoryRecord,
  sessionIdOf,
  type Source,
  sourceKind,
} from "../../memory/kinds/mod.ts";
import { withMembers } from "../../memory/lineage.ts";
import type { OwnerMemory } from "../../memory/owner_memory.ts";
import { sourcesOf } from "../../memory/visibility.ts";
import type { Picks } from "./picks.ts";

export const LOG_KINDS = KINDS.filter((kind) => kind.layout === "log") as LogKind[];

/** What people wrote about an episode outlasts a change to it. */
const REMARKS: Kind[] = [correctionKind, feedbackKind];

export class Fallout {
  /** By id, which no two log kinds share. */
  readonly #erased = new Map<string, { kind: LogKind; record: LogRecord }>();
  /** Episodes that lose some of their messages and stay. */
  readonly shortened: Episode[] = [];

  constructor(private readonly memory: OwnerMemory, picks: Picks) {
    for (const kind of LOG_KINDS) {
      for (const record of memory.all<LogRecord>(kind)) if (picks(kind, record)) this.#take(kind, record);
    }
    // A merged episode is its members, retold.
    for (const episode of withMembers(memory, this.of(episodeKind))) this.#takeWithCell(episode);
    for (const cellId of new Set(this.of(sourceKind).map(({ parentId }) => parentId))) this.#shorten(cellId);
    for (const episode of [...this.of(episodeKind), ...this.shortened]) this.#takeMergesOf(episode);
  }

  has(id: string | null): boolean {
    return this.#erased.has(id ?? "");
  }

  /** Whether nothing that was drawn from an episode may stay. */
  voids(episodeId: string): boolean {
    return this.has(episodeId) || this.shortened.some(({ id }) => id === episodeId);
  }

  get all(): { kind: LogKind; record: LogRecord }[] {
    return [...this.#erased.values()];
  }

  of<T extends MemoryRecord>(kind: Kind<T>): T[] {
    return this.all.filter((erased) => erased.kind === kind).map(({ record }) => record as MemoryRecord as T);
  }

  remainingSources(cellId: string | null): Source[] {
    return sourcesOf(this.memory, cellId).filter(({ id }) => !this.has(id));
  }

  /** Those of these sessions from which no record will be left. */
  emptiedOf(sessionIds: readonly string[]): Set<string> {
    const emptied = new Set(sessionIds);
    for (const record of LOG_KINDS.flatMap((kind) => this.memory.all(kind))) {
      if (!this.has(record.id)) emptied.delete(sessionIdOf(record) ?? "");
    }
    return emptied;
  }

  #take(kind: LogKind, record: LogRecord): void {
    if (this.has(record.id)) return;
    this.#erased.set(record.id, { kind, record });
    this.#takeChildren(record.id, []);
  }

  #takeChildren(parentId: string | null, spared: Kind[]): void {
    for (const kind of LOG_KINDS.filter((kind) => !spared.includes(kind))) {
      for (const child of this.memory.childrenOf<LogRecord>(kind, parentId)) this.#take(kind, child);
    }
  }

  #takeWithCell(episode: Episode): void {
    this.#take(episodeKind, episode);
    if (episode.parentType === "memcell") this.#takeChildren(episode.parentId, [episodeKind]);
  }

  #shorten(cellId: string): void {
    for (const episode of this.memory.childrenOf(episodeKind, cellId).filter(({ id }) => !this.has(id))) {
      if (this.remainingSources(cellId).length === 0) {
        this.#takeWithCell(episode);
      } else {
        this.shortened.push(episode);
        for (const parentId of [episode.id, cellId]) {
          this.#takeChildren(parentId, [...REMARKS, episodeKind, sourceKind]);
        }
      }
    }
  }

  /** They tell what it told. Their other members stay, and stand alone again. */
  #takeMergesOf(episode: Episode): void {
    const merge = this.memory.get(episodeKind, episode.deprecatedBy ?? "");
    if (!merge || this.has(merge.id)) return;
    this.#take(episodeKind, merge);
    this.#takeMergesOf(merge);
  }
}
