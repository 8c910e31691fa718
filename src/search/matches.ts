// `search` returns episodes, cases and skills. Each is as good as its best passage.

import type { Filter } from "../memory/filter.ts";
import { supersessions } from "../memory/visibility.ts";
import type { Group } from "./index/passages.ts";
import type { Hit } from "./ranking/ranker.ts";
import type { PreparedQuery } from "./retrieve.ts";

/** The kinds of group that compete for one list's places. */
const SHELVES = {
  episodes: ["episode", "cell"],
  cases: ["agent_case"],
  skills: ["agent_skill"],
} satisfies Record<string, Group["kind"][]>;

/** Only the best few passages of each group count, so fewer are ranked than for `recall`. */
const DEPTH = 80;

export type Shelf = keyof typeof SHELVES;

export interface Match {
  group: Group;
  /** Best first. */
  hits: Hit[];
  score: number;
}

export interface Bounds {
  radius: number;
  filter: Filter | null;
}

export function findMatches(query: PreparedQuery, shelf: Shelf, count: number, { radius, filter }: Bounds): Match[] {
  const kinds: Group["kind"][] = SHELVES[shelf];
  const superseded = query.index.memory.derived(supersessions);
  const hits = query.rank({
    radius,
    depth: DEPTH,
    groups: count,
    admits: ({ kind, id, group }) =>
      kinds.includes(group.kind) && !(kind === "fact" && superseded.has(id)) && (filter?.(group.facets) ?? true),
  });
  return [...Map.groupBy(hits, ({ passage }) => passage.group.id).values()].slice(0, count)
    .map((own) => ({ group: own[0].passage.group, hits: own, score: own[0].score }));
}
