// All that one owner loses in an erasure, worked out before anything is written.

import { posix } from "node:path";
import { extractionWanted, memoryRemoved } from "../../memory/events.ts";
import {
  caseKind,
  contentHash,
  correctionKind,
  documentKind,
  type Episode,
  episodeKind,
  type Fact,
  factKind,
  feedbackKind,
  isCorrected,
  type Kind,
  type LogRecord,
  type MemoryRecord,
  profileKind,
  receiptKind,
  type Skill,
  skillKind,
  type Source,
  sourceKind,
  topicKind,
} from "../../memory/kinds/mod.ts";
import { wordsOf } from "../../memory/likeness.ts";
import { everythingIn, type Held, ofKind, Walk, withMembers } from "../../memory/lineage.ts";
import { fullTextOf } from "../../memory/message.ts";
import type { OwnerMemory } from "../../memory/owner_memory.ts";
import { itemsOf, revised, withoutEpisodes } from "../../memory/profile_items.ts";
import { Redaction, sentencesStating, withOnlyLines, withoutFacts, wordsIn } from "../../memory/redaction.ts";
import { sentencesOf, withoutSentences } from "../../memory/sentences.ts";
import { statementsOf } from "../../memory/supersession.ts";
import { withoutRecalledContext } from "../../memory/text.ts";
import { episodeOfFact, isOutdated, sourcesOf } from "../../memory/visibility.ts";
import { correctionsOf, noteCorrection } from "../../store/corrections.ts";
import type { Draft } from "../../store/draft.ts";
import { isSameSource, sourceOfEntry } from "../../store/markdown/edit_file.ts";
import { type Counts, countsBy } from "./counts.ts";
import { Echoes } from "./echoes.ts";
import { removeDerived } from "./retraction.ts";

/** Where an erasure starts in one owner's memory. */
export interface Selection {
  picks(held: Held): boolean;
  /** A message's new text, or null if it goes. */
  textAfter?(source: Source): string | null;
  /** Facts that take with them the sentences that say them. */
  statements?: readonly Fact[];
  /** Other owners' cells that lost messages. */
  lostCells?: readonly string[];
  /** Skills then outlast their cases, with these lines only, and go when one of these users is erased. */
  sparing?: { lines: readonly string[]; userIds: readonly string[] };
}

/** An episode that loses part of what it told, and stays. */
export interface Regeneration {
  before: Episode;
  after: Episode;
  redaction: Redaction;
}

export class ErasureSet {
  readonly walk: Walk;
  /** The messages that lose words, each with its new text, or null if it goes. */
  readonly messages = new Map<Source, string | null>();
  readonly #all: Held[];
  readonly #picked = new Set<MemoryRecord>();
  readonly #statements = new Map<Episode, string[]>();
  readonly #regenerations = new Map<Episode, Regeneration>();
  /** The new form of each served record that stays and changes. */
  readonly #rewrites = new Map<MemoryRecord, Held>();
  /** The ids of the episodes whose facts are to be drawn again, though they stay as they are. */
  readonly #reopened = new Set<string>();
  /** The ids of the profile's items that go. */
  readonly #lostItems: string[] = [];

  constructor(
    readonly memory: OwnerMemory,
    unserved: readonly Held[],
    private readonly selection: Selection,
    private readonly time: { now: number; zone: string },
  ) {
    this.#all = [...everythingIn(memory), ...unserved];
    this.walk = new Walk(this.#all, (held, input) => this.#spares(held, input));
    this.#pickMessages();
    this.#walkFromPicks();
    for (const { record } of ofKind(sourceKind, this.walk.gone)) this.messages.set(record, null);
    const echoes = new Echoes(memory, this.walk, this.messages);
    this.#removeEchoingFacts(echoes.facts());
    this.#rewriteMessages();
    this.#rewriteEpisodes();
    this.#rewriteProfile(echoes);
    this.#rewriteSkills();
    this.#reinstateMerged();
  }

  get counts(): Counts {
    return countsBy((kind) => {
      const lost = kind === sourceKind ? [...this.messages.keys()] : this.gone(kind);
      return new Set(lost.map((record) => JSON.stringify([record.id, sourceOfEntry(record)]))).size;
    });
  }

  get regenerations(): Regeneration[] {
    return ofKind(episodeKind, this.walk.changed).filter(({ path }) => !path)
      .map(({ record }) => this.#regenerationOf(record));
  }

  gone<T extends MemoryRecord>(kind: Kind<T>): T[] {
    return ofKind(kind, this.walk.gone).map(({ record }) => record);
  }

  /** The records that stay, served or not. */
  get left(): MemoryRecord[] {
    return this.#all.filter((held) => !this.walk.gone.has(held)).map(({ record }) => record);
  }

  /** The sentences that go from the text of each episode that the user corrected. */
  get lostCorrections(): [Episode, string[]][] {
    const removed = this.gone(episodeKind).map((before) => ({ before, after: { content: "" } }));
    return [...removed, ...this.regenerations].filter(({ before }) => isCorrected(before) && !this.#picked.has(before))
      .map(({ before, after }): [Episode, string[]] => [before, sentencesLost(before.content, after.content)])
      .filter(([, lost]) => lost.length > 0);
  }

  async writeTo(draft: Draft): Promise<void> {
    const { memory, walk, time: { now } } = this;
    draft.erasedWords = this.#erasedWords();
    for (const folder of this.#documentFolders()) draft.removeFolder(folder);
    await removeDerived(draft, walk, (fact) => this.#picked.has(fact));
    for (const { kind, record } of this.#rewrites.values()) await draft.put(kind, record);
    for (const held of this.#all) if (held.path) await this.#eraseUnserved(draft, held, held.path);

    for (const { after } of this.regenerations) {
      await noteCorrection(draft, { episodeId: after.id, action: "message_deleted", now });
    }
    for (const episodeId of this.#deletedFacts().keys()) {
      await noteCorrection(draft, { episodeId, action: "fact_deleted", now });
    }
    for (const episodeId of this.#reopened) draft.emit(extractionWanted, { owner: memory.owner, episodeId });
    for (const kind of [episodeKind, factKind, caseKind]) {
      const ids = this.gone<MemoryRecord>(kind).map(({ id }) => id);
      if (ids.length > 0) draft.emit(memoryRemoved, { owner: memory.owner, kind: kind.name, ids });
    }
  }

  get #hasLosses(): boolean {
    return this.walk.gone.size + this.walk.changed.size > 0;
  }

  #pickMessages(): void {
    const { memory, selection: { textAfter, statements = [] } } = this;
    for (const { record } of textAfter ? ofKind(sourceKind, this.#all) : []) {
      if (textAfter!(record) !== record.text) this.messages.set(record, textAfter!(record));
    }
    for (const fact of statements) {
      for (const { episode, sources } of statementsOf(memory, fact)) {
        this.#statements.set(episode, [...this.#statements.get(episode) ?? [], fact.text]);
        const cells = [...new Set(sources.map(({ parentId }) => parentId))].flatMap((id) => sourcesOf(memory, id));
        for (const [source, sentences] of sentencesStating(fact.text, sources, cells)) {
          if (sentences.length === 0 || this.messages.get(source) === null) continue;
          const text = withoutSentences(this.messages.get(source) ?? source.text, (one) => isAmong(one, sentences));
          this.messages.set(source, text === "" && !source.toolCalls ? null : text);
        }
      }
    }
  }

  #walkFromPicks(): void {
    const { memory, walk, selection } = this;
    const picks = this.#all.filter(selection.picks);
    // A merged episode is its members, in other words.
    const episodes = withMembers(memory, ofKind(episodeKind, picks).map(({ record }) => record));
    for (const record of [...picks.map(({ record }) => record), ...episodes]) this.#picked.add(record);
    // Episodes first, which saves working out a new text for one that goes anyway.
    for (const held of [...ofKind(episodeKind, picks), ...this.#all]) {
      const text = this.messages.get(held.record as Source);
      if (this.#picked.has(held.record) || text === null) walk.remove(held);
      else if (text !== undefined || this.#statements.has(held.record as Episode)) walk.reword(held);
    }
    for (const cellId of selection.lostCells ?? []) walk.lose(cellId);
  }

  #removeEchoingFacts(facts: readonly Fact[]): void {
    const going = new Set<MemoryRecord>(facts);
    for (const fact of facts) this.#reopened.add(episodeOfFact(this.memory, fact)!.id);
    for (const receipt of [...this.#reopened].flatMap((id) => this.memory.childrenOf(receiptKind, id))) {
      if (receipt.work === "facts") going.add(receipt);
    }
    for (const held of going.size > 0 ? this.#all : []) if (going.has(held.record)) this.walk.remove(held);
  }

  #spares({ kind, record, path }: Held, input: "gone" | "changed"): boolean {
    const { memory, selection: { sparing } } = this;
    if (path) return false;
    if (kind === skillKind) {
      return sparing !== undefined && withOnlyLines(record as Skill, new Set(sparing.lines)) !== null;
    }
    const episode = kind === factKind && input === "changed" && episodeOfFact(memory, record as Fact);
    if (!episode || isOutdated(record as Fact, episode, contentHash(episode.content))) return false;
    const { after, redaction } = this.#regenerationOf(episode);
    return redaction.leaves(record as Fact, { before: episode.content, after: after.content });
  }

  #regenerationOf(before: Episode): Regeneration {
    if (this.#regenerations.has(before)) return this.#regenerations.get(before)!;
    const served = sourcesOf(this.memory, before.parentId);
    const sources = served.length > 0
      ? served
      : ofKind(sourceKind, this.#all).map(({ record }) => record).filter(({ parentId }) =>
        parentId === before.parentId
      );
    const left = sources.flatMap((source) => {
      const text = this.messages.get(source);
      return text === null ? [] : { ...source, text: text ?? source.text };
    });
    const redaction = new Redaction(sources, left, this.#statements.get(before) ?? []);
    const ownHeadings = correctionsOf(this.memory, before.id).flatMap(({ fields }) => fields);
    const regeneration = { before, after: redaction.episode(before, this.time.zone, ownHeadings), redaction };
    this.#regenerations.set(before, regeneration);
    return regeneration;
  }

  /** Earlier releases stored the `recall` context that an app put in a message, which may quote what is erased. */
  #rewriteMessages(): void {
    for (const source of this.#hasLosses ? this.memory.all(sourceKind) : []) {
      if (this.messages.get(source) === null) continue;
      const text = withoutRecalledContext(this.messages.get(source) ?? source.text);
      if (text !== source.text) this.#rewrite(sourceKind, source, { text });
    }
  }

  #rewriteEpisodes(): void {
    const { memory, walk } = this;
    const gone = new Set([...walk.gone].map(({ record }) => record));
    for (const { before, after, redaction } of this.regenerations) {
      this.#rewrite(episodeKind, before, { ...after, deprecatedBy: null });
      // Without a hash, a fact follows its episode through the narration that is to come.
      const episodeHash = isCorrected(after) ? contentHash(after.content) : null;
      for (const fact of [before.id, before.parentId].flatMap((id) => memory.childrenOf(factKind, id))) {
        if (!gone.has(fact)) this.#rewrite(factKind, fact, { episodeHash });
      }
      const cleared = (text: string | null): string | null => text && (redaction.cleared(text) || null);
      for (const correction of memory.childrenOf(correctionKind, before.id)) {
        if (correction.note) this.#rewrite(correctionKind, correction, { note: cleared(correction.note) });
      }
      for (const rating of [before.id, before.parentId].flatMap((id) => memory.childrenOf(feedbackKind, id))) {
        this.#rewrite(feedbackKind, rating, { note: cleared(rating.note), suggestion: cleared(rating.suggestion) });
      }
    }
  }

  #rewriteProfile(echoes: Echoes): void {
    for (const held of ofKind(profileKind, this.#all).filter((held) => !this.walk.gone.has(held))) {
      const before = held.record;
      const sourced = withoutFacts(withoutEpisodes(before, (id) => this.walk.voids(id)), this.#deletedFacts());
      const after = echoes.profileWithout(sourced);
      // Writing to one that does not parse takes the erased words out of it.
      if (after === before && !(held.path && this.#hasLosses)) continue;
      this.#rewrite(profileKind, before, revised(after, this.time.now));
      const kept = new Set(itemsOf(after).map(({ item_id }) => item_id));
      this.#lostItems.push(...itemsOf(before).map(({ item_id }) => item_id).filter((id) => !kept.has(id)));
    }
    for (const id of this.#lostItems) this.walk.lose(id);
  }

  #rewriteSkills(): void {
    const { walk, selection: { sparing } } = this;
    const cases = new Map(this.gone(caseKind).map((agentCase) => [agentCase.id, agentCase]));
    for (const held of sparing ? ofKind(skillKind, this.#all) : []) {
      const skill = held.record;
      const lost = skill.sourceCaseIds.flatMap((id) => cases.get(id) ?? []);
      if (lost.length === 0 || walk.gone.has(held)) continue;
      const users = lost.flatMap(({ userIds }) => userIds.length > 0 ? userIds : sparing!.userIds);
      this.#rewrite(skillKind, skill, {
        ...withOnlyLines(skill, new Set(sparing!.lines)),
        sourceCaseIds: skill.sourceCaseIds.filter((id) => !cases.has(id)),
        userIds: [...new Set([...skill.userIds ?? [], ...users])],
      });
    }
  }

  /** The other members of a merge that goes stand alone again, with their facts. */
  #reinstateMerged(): void {
    const { memory, walk } = this;
    for (const held of this.#all) {
      const { id, deprecatedBy } = held.record as LogRecord;
      const served = deprecatedBy && walk.goneIds.has(deprecatedBy) && !walk.gone.has(held) &&
        memory.get(held.kind, id);
      if (served) this.#rewrite(held.kind as Kind<LogRecord>, served as LogRecord, { deprecatedBy: null });
    }
  }

  #rewrite<T extends MemoryRecord>(kind: Kind<T>, record: T, changes: Partial<T>): void {
    const present = this.#rewrites.get(record)?.record ?? record;
    this.#rewrites.set(record, { kind: kind as Kind, record: { ...present, ...changes } });
  }

  /** The facts that are deleted while their episode stays as it is, by its id. */
  #deletedFacts(): Map<string, Fact[]> {
    const byEpisode = Map.groupBy(
      this.gone(factKind).filter((fact) => this.#picked.has(fact)),
      (fact) => episodeOfFact(this.memory, fact)?.id ?? "",
    );
    return new Map([...byEpisode].filter(([id]) => id !== "" && !this.walk.voids(id)));
  }

  /** With the originals, and whatever else is in them. */
  #documentFolders(): Set<string> {
    const topics = this.gone(topicKind).map(({ file }) => posix.dirname(file));
    return new Set([...this.gone(documentKind).map(({ folder }) => folder), ...topics]);
  }

  /** Mended or uncovered later, it would bring the erased back. */
  async #eraseUnserved(draft: Draft, held: Held, path: string): Promise<void> {
    const { memory, walk } = this;
    const { kind, record } = held;
    if (kind === profileKind) return;
    const served = memory.get(kind, record.id);
    const isCopy = served !== undefined && isSameSource(sourceOfEntry(served), sourceOfEntry(record));
    // A change to the served one takes the copies in its own file.
    if (isCopy && memory.originOf(kind, record.id)?.path === path) return;
    const isOutdated = isCopy && this.#rewrites.has(served);
    if (walk.gone.has(held) || walk.changed.has(held) || isOutdated) await draft.removeFrom(kind, path, record);
  }

  /** What a profile that does not parse has to lose: the ids of items, and the words that only the erased had. */
  #erasedWords(): string[] {
    if (!ofKind(profileKind, this.#all).some(({ path }) => path)) return [];
    const textsIn = (records: MemoryRecord[]): string[] =>
      records.map((record) => "role" in record ? fullTextOf(record as Source) : (record as Episode).content ?? "");
    const left = this.left.map((record) => this.#rewrites.get(record)?.record ?? record);
    const lost = [...this.messages.keys(), ...this.gone(episodeKind)];
    const withdrawn = wordsIn(textsIn(lost)).difference(wordsIn(textsIn(left)));
    return [...withdrawn, ...this.#lostItems.map((id) => wordsOf(id).at(-1)!)];
  }
}

export function sentencesLost(before: string, after: string): string[] {
  const kept = sentencesOf(after);
  return sentencesOf(before).filter((sentence) => !isAmong(sentence, kept)).map((one) => one.trim()).filter(Boolean);
}

function isAmong(sentence: string, sentences: readonly string[]): boolean {
  return sentences.some((other) => other.trim() === sentence.trim());
}
