import { type Correction, correctionKind } from "../memory/kinds/mod.ts";
import type { OwnerMemory } from "../memory/owner_memory.ts";
import type { Draft } from "./draft.ts";

/** An episode that is edited again and again must not grow without end. */
const CORRECTIONS_KEPT = 20;

export interface Reason {
  code: string;
  note?: string | null;
}

export interface NewCorrection {
  episodeId: string;
  action: Correction["action"];
  fields?: string[];
  reason?: Reason | null;
  now: number;
}

/** An episode's corrections, oldest first. */
export function correctionsOf(memory: OwnerMemory, episodeId: string): Correction[] {
  return memory.childrenOf(correctionKind, episodeId).sort((a, b) => a.id < b.id ? -1 : 1);
}

export async function noteCorrection(draft: Draft, correction: NewCorrection): Promise<void> {
  const { episodeId, action, fields = [], reason, now } = correction;
  const outdated = correctionsOf(await draft.memory(), episodeId).slice(0, 1 - CORRECTIONS_KEPT);
  for (const { id } of outdated) await draft.remove(correctionKind, id);
  const why = { reason: reason?.code ?? null, note: reason?.note || null };
  await draft.add(correctionKind, { timestamp: now, parentId: episodeId, action, fields, ...why });
}
