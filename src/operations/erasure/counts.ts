import { z } from "zod";
import {
  baseKind,
  caseKind,
  episodeKind,
  factKind,
  foresightKind,
  type Kind,
  profileKind,
  skillKind,
  sourceKind,
} from "../../memory/kinds/mod.ts";

const COUNTED = {
  episodes: episodeKind,
  atomic_facts: factKind,
  foresights: foresightKind,
  profiles: profileKind,
  agent_cases: caseKind,
  agent_skills: skillKind,
  messages: sourceKind,
  knowledge_bases: baseKind,
};

const NAMES = Object.keys(COUNTED) as (keyof typeof COUNTED)[];

export const countsSchema = z.record(z.enum(NAMES), z.int());

/** What an erasure removed. Each owner's copy counts, and a buffered cell counts as an episode. */
export type Counts = z.output<typeof countsSchema>;

export function countsBy(count: (kind: Kind) => number): Counts {
  return Object.fromEntries(NAMES.map((name) => [name, count(COUNTED[name])])) as Counts;
}

export function sumOf(parts: readonly Partial<Counts>[]): Counts {
  return Object.fromEntries(
    NAMES.map((name) => [name, parts.reduce((sum, part) => sum + (part[name] ?? 0), 0)]),
  ) as Counts;
}

/** The memories among them: all but messages and knowledge bases. */
export function memoriesIn({ messages: _, knowledge_bases: __, ...memories }: Counts): number {
  return Object.values(memories).reduce((sum, count) => sum + count, 0);
}
