// `search` returns episodes, cases and skills. Each is as good as its best passage.

import type { Filter } from "../memory/filter.ts";
import { speakerOf } from "../memory/message.ts";
import { supersessions } from "../memory/supersession.ts";
import { formatMinute } from "../memory/time.ts";
import type { Group } from "./index/passages.ts";
import type { Hit } from "./ranking/ranker.ts";
import type { PreparedQuery, Radius } from "./retrieve.ts";

/** The kinds of group that compete for one list's places. */
const SHELVES = {
  episodes: ["episode", "cell"],
  agent_cases: ["agent_case"],
  agent_skills: ["agent_skill"],
} satisfies Record<string, Group["kind"][]>;

/** Only the best few passages of each group count, so fewer are ranked than for `recall`. */
const DEPTH = 48;
const PASSAGES_SHOWN = 3;

export type Shelf = keyof typeof SHELVES;

export interface Match {
  group: Group;
  /** Best first. */
  hits: Hit[];
  score: number;
}

export interface Bounds {
  radius: Radius;
  filter: Filter | null;
  /** Rows outside these do not pass the filter. */
  within: number[] | undefined;
}

export function findMatches(
  query: PreparedQuery,
  shelf: Shelf,
  count: number,
  { radius, filter, within }: Bounds,
): Match[] {
  const kinds: Group["kind"][] = SHELVES[shelf];
  const superseded = query.index.memory.derived(supersessions);
  const hits = query.rank({
    radius,
    within,
    depth: DEPTH,
    groups: count,
    admits: ({ kind, id, group }) =>
      kinds.includes(group.kind) && !(kind === "fact" && superseded.has(id)) && (filter?.(group.facets) ?? true),
  });
  return [...Map.groupBy(hits, ({ passage }) => passage.group.id).values()].slice(0, count)
    .map((own) => ({ group: own[0].passage.group, hits: own, score: own[0].score }));
}

/** What a model or a reranker is shown of a match. */
export function excerptOf({ group: { facets: { timestamp } }, hits }: Match, zone: string): string {
  const passages = hits.slice(0, PASSAGES_SHOWN).map(({ passage: { message, text } }) =>
    message ? `${speakerOf(message)}: ${text}` : text
  );
  return (timestamp === undefined ? "" : `[${formatMinute(timestamp, zone)}] `) + passages.join("\n");
}
