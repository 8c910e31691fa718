// What each memory was made from, and what rests on it.

import {
  type AgentCase,
  caseKind,
  type Episode,
  episodeKind,
  type Fact,
  type Inputs,
  inputsOf,
  type Kind,
  KINDS,
  type MemoryRecord,
  type Profile,
  sessionIdOf,
  type Skill,
  type Source,
} from "./kinds/mod.ts";
import type { OwnerMemory } from "./owner_memory.ts";
import { episodeOfFact, sourcesOf } from "./visibility.ts";

/** A record as the walk knows it. One that no read serves, being damaged or a second with its id, has its `path`. */
export interface Held<T extends MemoryRecord = MemoryRecord> {
  kind: Kind;
  record: T;
  path?: string;
}

export function everythingIn(memory: OwnerMemory, except: readonly Kind[] = []): Held[] {
  return KINDS.filter((kind) => !except.includes(kind)).flatMap((kind) =>
    memory.all(kind).map((record) => ({ kind, record }))
  );
}

export function ofKind<T extends MemoryRecord>(kind: Kind<T>, all: Iterable<Held>): Held<T>[] {
  return [...all].filter((held) => held.kind === kind) as Held<T>[];
}

/** Whether a record stays although one of its inputs is gone, or has changed. */
export type Spares = (held: Held, input: "gone" | "changed") => boolean;

type Link = { held: Held; relation: keyof Inputs };

/**
 * Works out what rests on the records that are removed or reworded, from the inputs that their kinds declare.
 * Correction, retraction and erasure differ only in where they start and in what they spare.
 */
export class Walk {
  readonly gone = new Set<Held>();
  /** Those that stay in other words. */
  readonly changed = new Set<Held>();
  /** Of records and of cells. */
  readonly goneIds = new Set<string>();
  readonly changedIds = new Set<string>();
  readonly #dependents = new Map<string, Link[]>();
  readonly #partsLeft = new Map<string, number>();

  constructor(records: readonly Held[], private readonly spares: Spares = () => false) {
    const episodes = ofKind(episodeKind, records);
    const byId = Map.groupBy(episodes, ({ record }) => record.id);
    for (const held of records) {
      const inputs = inputsOf(held.kind, held.record);
      for (const [relation, ids] of Object.entries(inputs) as [keyof Inputs, Inputs[keyof Inputs]][]) {
        for (const id of [ids].flat()) if (id) this.#link(id, { held, relation });
      }
      if (inputs.partOf) this.#partsLeft.set(inputs.partOf, (this.#partsLeft.get(inputs.partOf) ?? 0) + 1);
    }
    // The one link that is written at its other end.
    for (const { record: member } of episodes) {
      for (const held of byId.get(member.deprecatedBy!) ?? []) this.#link(member.id, { held, relation: "drawnFrom" });
    }
  }

  remove(held: Held): void {
    if (this.gone.has(held)) return;
    const { kind, record } = held;
    this.gone.add(held);
    this.changed.delete(held);
    this.lose(record.id, sessionIdOf(record));
    const { partOf, narrates } = inputsOf(kind, record);
    // Its messages would bring it back.
    if (narrates) this.lose(narrates);
    if (!partOf || this.goneIds.has(partOf)) return;
    this.#partsLeft.set(partOf, this.#partsLeft.get(partOf)! - 1);
    if (this.#partsLeft.get(partOf)! > 0) return this.#change(partOf);
    for (const link of this.#dependents.get(partOf) ?? []) this.remove(link.held);
    this.goneIds.add(partOf);
  }

  reword(held: Held): void {
    if (this.gone.has(held) || this.changed.has(held)) return;
    this.changed.add(held);
    const { partOf, narrates } = inputsOf(held.kind, held.record);
    for (const id of [held.record.id, partOf, narrates]) if (id) this.#change(id, sessionIdOf(held.record));
  }

  /** Starts from an id, such as that of a record which is gone already, or of another owner's cell. */
  lose(id: string, sessionId: string | null = null): void {
    this.goneIds.add(id);
    for (const { held, relation } of this.#linksTo(id, sessionId)) {
      if (relation !== "narrates" && !this.spares(held, "gone")) this.remove(held);
    }
  }

  /** Whether nothing that was drawn from it may stay. */
  voids(id: string): boolean {
    return this.goneIds.has(id) || this.changedIds.has(id);
  }

  #change(id: string, sessionId: string | null = null): void {
    if (this.changedIds.has(id)) return;
    this.changedIds.add(id);
    for (const { held, relation } of this.#linksTo(id, sessionId)) {
      if (relation === "narrates") this.reword(held);
      else if (relation === "drawnFrom" && !this.spares(held, "changed")) this.remove(held);
    }
  }

  /** After a merge of two clones of a root, an id can name a record of another session too. */
  #linksTo(id: string, sessionId: string | null): Link[] {
    return (this.#dependents.get(id) ?? [])
      .filter(({ held }) => sessionId === null || (sessionIdOf(held.record) ?? sessionId) === sessionId);
  }

  #link(id: string, link: Link): void {
    this.#dependents.getOrInsert(id, []).push(link);
  }
}

/** Maps a merged episode's id to the episodes that it replaced. Use through `memory.derived`. */
export function mergers(memory: OwnerMemory): Map<string | null, Episode[]> {
  return Map.groupBy(memory.all(episodeKind), ({ deprecatedBy }) => deprecatedBy);
}

/** These episodes and all that were merged into them, at any depth. */
export function withMembers(memory: OwnerMemory, episodes: Iterable<Episode>): Set<Episode> {
  const all = new Set(episodes);
  for (const { id } of all) memory.derived(mergers).get(id)?.forEach((member) => all.add(member));
  return all;
}

export function sourcesOfEpisodes(memory: OwnerMemory, episodes: Iterable<Episode>): Source[] {
  return [...withMembers(memory, episodes)].sort((a, b) => a.timestamp - b.timestamp)
    .flatMap(({ parentId }) => sourcesOf(memory, parentId));
}

/** The messages that a fact names or, if it names none, all of its episode's. */
export function sourcesOfFact(memory: OwnerMemory, fact: Fact): Source[] {
  const episode = episodeOfFact(memory, fact);
  const sources = episode ? sourcesOfEpisodes(memory, [episode]) : [];
  return fact.messageIds.length === 0
    ? sources
    : sources.filter(({ messageId }) => fact.messageIds.includes(messageId));
}

export function episodesBehind(memory: OwnerMemory, profile: Profile, itemIds: readonly string[]): Episode[] {
  const ids = new Set(itemIds.flatMap((id) => profile.origins[id]?.episodes ?? []));
  return [...ids].flatMap((id) => memory.get(episodeKind, id) ?? []);
}

export function casesBehind(memory: OwnerMemory, skill: Skill): AgentCase[] {
  return skill.sourceCaseIds.flatMap((id) => memory.get(caseKind, id) ?? []);
}
