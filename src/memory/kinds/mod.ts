import type { Track } from "../owner.ts";
import { caseKind } from "./agent_case.ts";
import { correctionKind } from "./correction.ts";
import { documentKind } from "./document.ts";
import { episodeKind } from "./episode.ts";
import { factKind } from "./fact.ts";
import { feedbackKind } from "./feedback.ts";
import { foresightKind } from "./foresight.ts";
import { forgettingKind } from "./forgetting.ts";
import { type Kind, logDate } from "./kind.ts";
import { baseKind, datesKind, taxonomyKind } from "./knowledge.ts";
import { profileKind } from "./profile.ts";
import { receiptKind } from "./receipt.ts";
import { skillKind, skillReferenceKind } from "./skill.ts";
import { sourceKind } from "./source.ts";
import { topicKind } from "./topic.ts";

export * from "./agent_case.ts";
export * from "./correction.ts";
export * from "./document.ts";
export * from "./episode.ts";
export * from "./fact.ts";
export * from "./feedback.ts";
export * from "./foresight.ts";
export * from "./forgetting.ts";
export * from "./kind.ts";
export * from "./knowledge.ts";
export type { Dated, Tagged } from "./knowledge_keys.ts";
export * from "./profile.ts";
export * from "./receipt.ts";
export * from "./skill.ts";
export * from "./source.ts";
export * from "./topic.ts";

/** Every kind of memory. Reading, writing and deleting follow from a kind's place in this list. */
export const KINDS: readonly Kind[] = [
  sourceKind,
  episodeKind,
  factKind,
  foresightKind,
  profileKind,
  caseKind,
  skillKind,
  skillReferenceKind,
  receiptKind,
  correctionKind,
  feedbackKind,
  forgettingKind,
  documentKind,
  topicKind,
  taxonomyKind,
  datesKind,
  baseKind,
];

/** The kind that a path in an owner's folder holds, if any. */
export function kindAt(track: Track, path: string): Kind | undefined {
  return KINDS.find((kind) =>
    kind.tracks.includes(track) && (kind.layout === "log" ? logDate(kind, path) !== null : kind.pattern.test(path))
  );
}
