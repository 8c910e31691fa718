// Removes what was derived from memories that were corrected or removed, by route or by hand.

import {
  caseWritten,
  episodeCorrected,
  extractionWanted,
  factsSuperseded,
  memoryRemoved,
  profileOutdated,
} from "../../memory/events.ts";
import { factIdIn, lapsedRestatements } from "../../memory/facts.ts";
import {
  caseKind,
  contentHash,
  type Episode,
  episodeKind,
  type Fact,
  factKind,
  foresightKind,
  profileKind,
  type Receipt,
  receiptKind,
  skillKind,
  sourceKind,
} from "../../memory/kinds/mod.ts";
import { everythingIn, type Held, ofKind, Walk } from "../../memory/lineage.ts";
import { type Owner, ownerKey, scopeKey } from "../../memory/owner.ts";
import type { OwnerMemory } from "../../memory/owner_memory.ts";
import { revised, soundProfile } from "../../memory/profile_items.ts";
import { awaitsFacts } from "../../memory/receipts.ts";
import { HOLDOVER, holdoverFor } from "../../memory/supersession.ts";
import { asServed, episodeOfFact, isForgotten, isOutdated } from "../../memory/visibility.ts";
import type { Strategy } from "../../ome/strategy.ts";
import type { Draft } from "../../store/draft.ts";
import { onEvent } from "../../support/triggers.ts";
import type { Services } from "../services.ts";

/** It needs no model, so nothing outdated lingers through an outage. The extractors then fill the gaps. */
export const retractOutdated: Strategy<{ owner: Owner; ids?: string[] }, Services> = {
  name: "retract_outdated",
  description: "Removes what was derived from corrected or removed memories, and has it derived again",
  triggers: [onEvent(episodeCorrected), onEvent(memoryRemoved), onEvent(factsSuperseded)],
  when: ({ owner }) => owner.track === "user" || owner.track === "agent",
  pool: "upkeep",
  maxRetries: 10,
  key: ({ owner }) => `retract:${ownerKey(owner)}`,
  coalesce: (waiting, next) => ({ owner: next.owner, ids: [...waiting.ids ?? [], ...next.ids ?? []] }),
  labels: ({ owner }) => ({ scope: scopeKey(owner), owner: ownerKey(owner) }),

  async execute(run, { writer, clock }): Promise<void> {
    const { owner, ids = [] } = run.payload;
    const commit = (name: string, plan: (draft: Draft) => Promise<void>): Promise<void> =>
      writer.commit(owner, plan, run.once(name));
    if (owner.track === "agent") return await commit("retract skills", (draft) => retractSkills(draft, ids));
    await commit("retract", async (draft) => {
      await retractDrawnFromEpisodes(draft);
      await retractProfileItems(draft, clock.now());
    });
    await commit("reopen restatements", reopenRestatements);
  },
};

/**
 * Removes the served records that a walk found. A skill is learned again from the cases that it has left. An episode's
 * receipt goes on listing the facts that stay and those that the user did not want, so that none is drawn again.
 */
export async function removeDerived(draft: Draft, walk: Walk, isDeleted: (fact: Fact) => boolean): Promise<void> {
  const memory = await draft.memory();
  const isListed = (trace: string): boolean => {
    const fact = memory.get(factKind, factIdIn(trace));
    return !fact || !walk.goneIds.has(fact.id) || isDeleted(fact) || isForgotten(memory, fact.id);
  };
  for (const { kind, record } of [...walk.gone].filter(({ path }) => !path)) {
    const receipt = kind === receiptKind ? record as Receipt : null;
    const made = receipt?.work === "facts" && !walk.goneIds.has(receipt.parentId) ? receipt.made.filter(isListed) : [];
    if (!receipt || made.length === 0) await draft.remove(kind, record.id);
    else if (receipt.basis !== "" || made.length < receipt.made.length) {
      await draft.put<Receipt>(receiptKind, { ...receipt, made, basis: "", uses: [] });
    }
  }
  for (const caseId of new Set(ofKind(skillKind, walk.gone).flatMap(({ record }) => record.sourceCaseIds))) {
    if (memory.get(caseKind, caseId) && !walk.goneIds.has(caseId)) {
      draft.emit(caseWritten, { owner: draft.owner, caseId });
    }
  }
}

/** An episode that was removed by hand only hides what was drawn from it, since a stale editor's save looks the same. */
async function retractDrawnFromEpisodes(draft: Draft): Promise<void> {
  const memory = await draft.memory();
  // Messages are most of a memory, and are drawn from nothing.
  const all = everythingIn(memory, [sourceKind]);
  const hashes = new Map(memory.all(episodeKind).map((episode) => [episode, contentHash(episode.content)]));
  const walk = new Walk(all, (held) => !isOfEarlierWording(memory, hashes, held));
  for (const held of ofKind(episodeKind, all)) walk.reword(held);
  await removeDerived(draft, walk, () => false);

  for (const episode of new Set(ofKind(factKind, walk.gone).map(({ record }) => episodeOfFact(memory, record)!))) {
    const holdover = holdoverFor(memory, episode);
    if (awaitsFacts(memory, episode) && holdover.uses.length > 0) await draft.add(receiptKind, holdover);
  }
}

function isOfEarlierWording(memory: OwnerMemory, hashes: Map<Episode, string>, { kind, record }: Held): boolean {
  const episode = memory.get(episodeKind, record.parentId ?? "") ?? memory.childrenOf(episodeKind, record.parentId!)[0];
  if (!episode) return false;
  const isStale = ({ work, basis }: Receipt): boolean => {
    const isOfServed = work === "profile" && isForgotten(memory, episode.id);
    return work !== HOLDOVER &&
      basis !== (isOfServed ? contentHash(asServed(memory, episode).content) : hashes.get(episode));
  };
  if (kind === factKind) return isOutdated(record as Fact, episode, hashes.get(episode)!);
  if (kind === receiptKind) return isStale(record as Receipt);
  return kind === foresightKind &&
    memory.childrenOf(receiptKind, episode.id).some((receipt) => receipt.made.includes(record.id) && isStale(receipt));
}

async function retractProfileItems(draft: Draft, now: number): Promise<void> {
  const memory = await draft.memory();
  const stored = memory.get(profileKind, draft.owner.id);
  if (!stored) return;
  const sound = soundProfile(memory);
  if (sound !== stored) await draft.put(profileKind, revised(sound, now));
  if (sound.reread.length > 0) draft.emit(profileOutdated, { owner: draft.owner });
  // An episode that was removed by hand may be put back, and is then to be read again.
  for (const { id, work, parentId } of memory.all(receiptKind)) {
    if (work === "profile" && !memory.get(episodeKind, parentId)) await draft.remove(receiptKind, id);
  }
}

async function reopenRestatements(draft: Draft): Promise<void> {
  for (const receipt of lapsedRestatements(await draft.memory())) {
    await draft.put<Receipt>(receiptKind, { ...receipt, basis: "", uses: [] });
    draft.emit(extractionWanted, { owner: draft.owner, episodeId: receipt.parentId });
  }
}

/** The references and ratings that people gave a skill wait for it to be learned again. */
async function retractSkills(draft: Draft, removedIds: string[]): Promise<void> {
  const memory = await draft.memory();
  const walk = new Walk(everythingIn(memory), ({ kind }) => kind !== skillKind);
  for (const id of removedIds) if (!memory.get(caseKind, id)) walk.lose(id);
  await removeDerived(draft, walk, () => false);
}
