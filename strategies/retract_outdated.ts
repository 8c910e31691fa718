import {
  asServed,
  awaitsFacts,
  caseKind,
  caseWritten,
  contentHash,
  defineStrategy,
  type Draft,
  type Episode,
  episodeCorrected,
  episodeKind,
  extractionWanted,
  factIdIn,
  factKind,
  factsSuperseded,
  foresightKind,
  HOLDOVER,
  holdoverFor,
  isForgotten,
  isOutdated,
  lapsedRestatements,
  memoryRemoved,
  onEvent,
  type Owner,
  ownerKey,
  profileKind,
  profileOutdated,
  type Receipt,
  receiptKind,
  revised,
  skillKind,
  soundProfile,
} from "../src/sdk/strategy.ts";
import { ownerLabels } from "./shared/owner_runs.ts";

/** It needs no model, so nothing outdated lingers through an outage. The extractors then fill the gaps. */
export const retractOutdated = defineStrategy<{ owner: Owner; ids?: string[] }>({
  name: "retract_outdated",
  description: "Removes what was derived from corrected or removed memories, and has it derived again",
  triggers: [onEvent(episodeCorrected), onEvent(memoryRemoved), onEvent(factsSuperseded)],
  when: ({ owner }) => owner.track === "user" || owner.track === "agent",
  pool: "upkeep",
  maxRetries: 10,
  key: ({ owner }) => `retract:${ownerKey(owner)}`,
  coalesce: (waiting, next) => ({ owner: next.owner, ids: [...waiting.ids ?? [], ...next.ids ?? []] }),
  labels: ownerLabels,

  async execute(run, { clock }): Promise<void> {
    const { owner, ids = [] } = run.payload;
    if (owner.track === "agent") return await run.commit("retract skills", owner, (draft) => retractSkills(draft, ids));

    await run.commit("retract", owner, async (draft) => {
      for (const episode of (await draft.memory()).all(episodeKind)) await retractDrawnFrom(draft, episode);
      await retractProfileItems(draft, clock.now());
    });
    await run.commit("reopen restatements", owner, async (draft) => {
      for (const receipt of lapsedRestatements(await draft.memory())) {
        await draft.put<Receipt>(receiptKind, { ...receipt, basis: "", uses: [] });
        draft.emit(extractionWanted, { owner, episodeId: receipt.parentId });
      }
    });
  },
});

/** Removes the facts and foresights of an episode's earlier wordings. */
async function retractDrawnFrom(draft: Draft, episode: Episode): Promise<void> {
  const memory = await draft.memory();
  const hash = contentHash(episode.content);
  const facts = [episode.id, episode.parentId].flatMap((id) => memory.childrenOf(factKind, id));
  const outdated = new Set(facts.filter((fact) => isOutdated(fact, episode, hash)).map(({ id }) => id));
  for (const id of outdated) await draft.remove(factKind, id);
  if (outdated.size > 0 && awaitsFacts(memory, episode)) {
    const holdover = holdoverFor(memory, episode);
    if (holdover.uses.length > 0) await draft.add(receiptKind, holdover);
  }

  for (const receipt of memory.childrenOf(receiptKind, episode.id)) {
    const isOfServed = receipt.work === "profile" && isForgotten(memory, episode.id);
    const basis = isOfServed ? contentHash(asServed(memory, episode).content) : hash;
    if (receipt.basis === basis || receipt.work === "cluster" || receipt.work === HOLDOVER) continue;
    if (receipt.work === "foresights") { for (const id of receipt.made) await draft.remove(foresightKind, id); }
    // What stays on a receipt is the facts that the user deleted or asked to have forgotten.
    const isUnwanted = (id: string): boolean => !outdated.has(id) || isForgotten(memory, id);
    const made = receipt.work === "facts" ? receipt.made.filter((trace) => isUnwanted(factIdIn(trace))) : [];
    if (made.length === 0) await draft.remove(receiptKind, receipt.id);
    else if (receipt.basis !== "" || made.length < receipt.made.length) {
      await draft.put<Receipt>(receiptKind, { ...receipt, made, basis: "", uses: [] });
    }
  }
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

/** A skill goes with any of its cases, and is learned again from the rest. */
async function retractSkills(draft: Draft, removedIds: string[]): Promise<void> {
  const memory = await draft.memory();
  const gone = new Set(removedIds.filter((id) => !memory.get(caseKind, id)));
  const skills = memory.all(skillKind).filter(({ sourceCaseIds }) => sourceCaseIds.some((id) => gone.has(id)));
  for (const { id } of skills) await draft.remove(skillKind, id);
  for (const caseId of new Set(skills.flatMap(({ sourceCaseIds }) => sourceCaseIds))) {
    if (memory.get(caseKind, caseId)) draft.emit(caseWritten, { owner: draft.owner, caseId });
  }
}
