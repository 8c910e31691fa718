// Takes records out of an owner's markdown, with all that was drawn from them, in one commit.

import { caseWritten, memoryRemoved } from "../../memory/events.ts";
import { factIdIn } from "../../memory/facts.ts";
import {
  caseKind,
  episodeKind,
  type Fact,
  factKind,
  feedbackKind,
  type LogRecord,
  type MemoryRecord,
  profileKind,
  type Receipt,
  receiptKind,
  type Skill,
  skillKind,
  skillReferenceKind,
  sourceKind,
} from "../../memory/kinds/mod.ts";
import type { OwnerMemory } from "../../memory/owner_memory.ts";
import { itemsOf, revised, withoutEpisodes } from "../../memory/profile_items.ts";
import { episodeOfFact } from "../../memory/visibility.ts";
import { noteCorrection } from "../../store/corrections.ts";
import type { Draft } from "../../store/draft.ts";
import { type Counts, countsBy } from "./counts.ts";
import { type Fallout, LOG_KINDS } from "./fallout.ts";
import { retold, withoutFacts } from "./retelling.ts";

export interface Circumstances {
  now: number;
  zone: string;
  /** Skills stay as they are, and only stop naming the erased cases. */
  sparesSkills: boolean;
}

export interface Retold {
  episodeId: string;
  verbatim: boolean;
}

export class FileErasure {
  constructor(
    private readonly draft: Draft,
    private readonly memory: OwnerMemory,
    private readonly fallout: Fallout,
    private readonly circumstances: Circumstances,
  ) {}

  async fillDraft(): Promise<{ counts: Counts; retold: Retold[] }> {
    const { draft, fallout } = this;
    for (const { kind, record } of fallout.all) await draft.remove(kind, record.id);
    await this.#reinstateMerged();
    const retold = await this.#retellShortened();
    await this.#noteDeletedFacts();
    await this.#trimProfile();
    const skills = await this.#dropSkills();
    for (const kind of [episodeKind, factKind, caseKind]) {
      const ids = fallout.of<MemoryRecord>(kind).map(({ id }) => id);
      if (ids.length > 0) draft.emit(memoryRemoved, { owner: draft.owner, kind: kind.name, ids });
    }
    return { counts: countsBy((kind) => kind === skillKind ? skills : fallout.of(kind).length), retold };
  }

  async #reinstateMerged(): Promise<void> {
    const { draft, memory, fallout } = this;
    for (const kind of LOG_KINDS) {
      for (const record of memory.all<LogRecord>(kind)) {
        const isFreed = fallout.has(record.deprecatedBy) && !fallout.has(record.id);
        if (isFreed) await draft.put<LogRecord>(kind, { ...record, deprecatedBy: null });
      }
    }
  }

  async #retellShortened(): Promise<Retold[]> {
    const told: Retold[] = [];
    const { draft, fallout, circumstances: { now, zone } } = this;
    for (const before of fallout.shortened) {
      const erased = fallout.of(sourceKind).filter(({ parentId }) => parentId === before.parentId);
      const episode = retold(before, erased, fallout.remainingSources(before.parentId), zone);
      await draft.put(episodeKind, { ...episode, deprecatedBy: null });
      await noteCorrection(draft, { episodeId: episode.id, action: "message_deleted", now });
      await this.#rememberDeletedFacts(episode.id);
      told.push({ episodeId: episode.id, verbatim: episode.verbatim });
    }
    return told;
  }

  /** The facts that were deleted from an episode earlier must not return when it is told again. */
  async #rememberDeletedFacts(episodeId: string): Promise<void> {
    for (const receipt of this.memory.childrenOf(receiptKind, episodeId).filter(({ work }) => work === "facts")) {
      const made = receipt.made.filter((trace) => !this.fallout.has(factIdIn(trace)));
      if (made.length > 0) await this.draft.put<Receipt>(receiptKind, { ...receipt, made, basis: "", uses: [] });
    }
  }

  /** The facts that go while their episode stays as it is, by its id. */
  #deletedFacts(): Map<string, Fact[]> {
    const { memory, fallout } = this;
    const byEpisode = Map.groupBy(fallout.of(factKind), (fact) => episodeOfFact(memory, fact)?.id ?? "");
    return new Map([...byEpisode].filter(([id]) => id !== "" && !fallout.voids(id)));
  }

  async #noteDeletedFacts(): Promise<void> {
    for (const episodeId of this.#deletedFacts().keys()) {
      await noteCorrection(this.draft, { episodeId, action: "fact_deleted", now: this.circumstances.now });
    }
  }

  async #trimProfile(): Promise<void> {
    const { draft, memory, fallout } = this;
    const before = memory.get(profileKind, draft.owner.id);
    if (!before) return;
    const trimmed = withoutFacts(withoutEpisodes(before, (id) => fallout.voids(id)), this.#deletedFacts());
    if (trimmed === before) return;
    await draft.put(profileKind, revised(trimmed, this.circumstances.now));
    const kept = new Set(itemsOf(trimmed).map(({ item_id }) => item_id));
    for (const { item_id } of itemsOf(before)) if (!kept.has(item_id)) await this.#dropFeedback(item_id);
  }

  /** Returns how many went. Each is learned again from the cases that it has left. */
  async #dropSkills(): Promise<number> {
    const { draft, memory, fallout, circumstances: { sparesSkills } } = this;
    const tainted = memory.all(skillKind).filter(({ sourceCaseIds }) => sourceCaseIds.some((id) => fallout.has(id)));
    for (const skill of tainted) {
      const sourceCaseIds = skill.sourceCaseIds.filter((id) => !fallout.has(id));
      if (sparesSkills) {
        await draft.put(skillKind, { ...skill, sourceCaseIds });
      } else {
        await this.#dropSkill(skill);
        for (const caseId of sourceCaseIds) draft.emit(caseWritten, { owner: draft.owner, caseId });
      }
    }
    return sparesSkills ? 0 : tainted.length;
  }

  async #dropSkill(skill: Skill): Promise<void> {
    const { draft, memory } = this;
    for (const { id } of memory.childrenOf(skillReferenceKind, skill.id)) await draft.remove(skillReferenceKind, id);
    await draft.remove(skillKind, skill.id);
    await this.#dropFeedback(skill.id);
  }

  async #dropFeedback(parentId: string): Promise<void> {
    for (const { id } of this.memory.childrenOf(feedbackKind, parentId)) await this.draft.remove(feedbackKind, id);
  }
}
