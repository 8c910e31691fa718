// The part of `search` that runs beside the owner's index: it ranks, groups and shapes what was found.

import { Buffer } from "node:buffer";
import type { z } from "zod";
import { compileFilter } from "../../memory/filter.ts";
import { caseKind, type Episode, episodeKind, factKind, profileKind, skillKind } from "../../memory/kinds/mod.ts";
import type { OwnerMemory } from "../../memory/owner_memory.ts";
import { clip } from "../../memory/text.ts";
import { verbatimEpisode } from "../../memory/transcript.ts";
import { asServed } from "../../memory/visibility.ts";
import { excerptOf, findMatches, type Match, type Shelf } from "../../search/matches.ts";
import type { Hit } from "../../search/ranking/ranker.ts";
import { prepareQuery, type Query, type Radius, type Searcher } from "../../search/retrieve.ts";
import type {
  foundCaseSchema,
  foundEpisodeSchema,
  foundFactSchema,
  foundSkillSchema,
  profileSchema,
} from "../view_schemas.ts";
import { type Viewer, Views } from "../views.ts";

const FACTS_PER_EPISODE = 3;
const EXCERPT_CHARACTERS = 600;
const MAX_KEPT_EPISODES = 256;

type FoundEpisode = z.output<typeof foundEpisodeSchema>;

export interface SearchRequest extends Query {
  /** How many matches are wanted, on each shelf that is searched. */
  counts: Partial<Record<Shelf, number>>;
  radius: Radius;
  /** As the caller wrote them. */
  filters: unknown;
  minScore: number;
  withProfile: boolean;
  /** A model or a reranker will choose among the matches. They come with excerpts for it, whatever their scores. */
  forReview: boolean;
  explains: boolean;
  viewer: Viewer;
}

export interface Shelves {
  episodes: FoundEpisode[];
  agent_cases: z.output<typeof foundCaseSchema>[];
  agent_skills: z.output<typeof foundSkillSchema>[];
}

export interface Found extends Shelves {
  profiles: (z.output<typeof profileSchema> & { score: null })[];
  notices: string[];
  /** By a match's id. Null unless they were asked for, or if the owner has nothing to search. */
  excerpts: Map<string, string> | null;
}

/** The list of episodes is JSON already. They are most of an answer, and copying them between threads costs more than ranking. */
export type EncodedFound = Omit<Found, "episodes"> & { episodes: Uint8Array };

export function search(searcher: Searcher, request: SearchRequest): Promise<Found> {
  return answer(searcher, request, (results, matches) => results.shown(matches, (match) => results.episode(match)));
}

export function searchEncoded(searcher: Searcher, request: SearchRequest): Promise<EncodedFound> {
  return answer(searcher, request, (results, matches) => results.encodedEpisodes(matches));
}

async function answer<Episodes>(
  searcher: Searcher,
  request: SearchRequest,
  showEpisodes: (results: Results, matches: Match[]) => Episodes,
): Promise<Omit<Found, "episodes"> & { episodes: Episodes }> {
  const { index, zone } = searcher;
  const { counts, radius, filters, minScore, forReview } = request;
  const filter = compileFilter(filters, zone);
  const query = await prepareQuery(searcher, request);
  const bounds = { radius, filter, within: index.rowsWithin(filters, "group") };
  const results = new Results(index.memory, request);
  const matchesOn = (shelf: Shelf): Match[] =>
    counts[shelf]
      ? findMatches(query, shelf, counts[shelf], bounds).filter(({ score }) => forReview || score >= minScore)
      : [];
  return {
    episodes: showEpisodes(results, matchesOn("episodes")),
    profiles: request.withProfile ? results.profiles() : [],
    agent_cases: results.shown(matchesOn("agent_cases"), (match) => results.agentCase(match)),
    agent_skills: results.shown(matchesOn("agent_skills"), (match) => results.skill(match)),
    notices: query.notices,
    excerpts: forReview && index.size > 0 ? results.excerpts : null,
  };
}

/** By kind of id and group: an episode's JSON, less its closing brace. They last until the memory next changes. */
function episodeOpenings(): Map<string, Uint8Array> {
  return new Map();
}

/** How matches look in the response. One that has been removed since it was ranked has no view. */
class Results {
  readonly excerpts = new Map<string, string>();
  readonly #views: Views;

  constructor(private readonly memory: OwnerMemory, private readonly request: SearchRequest) {
    this.#views = new Views(memory, request.viewer);
  }

  shown<View extends { id: string }>(matches: Match[], show: (match: Match) => View | undefined): View[] {
    return matches.flatMap((match) => {
      const view = show(match);
      if (view && this.request.forReview) this.excerpts.set(view.id, excerptOf(match, this.request.viewer.zone));
      return view ?? [];
    });
  }

  episode(match: Match): FoundEpisode | undefined {
    const episode = this.#episodeOf(match.group);
    return episode && { ...this.#views.episode(episode), ...this.#howMatched(match) };
  }

  encodedEpisodes(matches: Match[]): Uint8Array {
    const pieces: Uint8Array[] = [];
    let between = "[";
    for (const match of matches) {
      const opening = this.#openingOf(match.group);
      if (!opening) continue;
      pieces.push(Buffer.from(between), opening);
      between = `,${JSON.stringify(this.#howMatched(match)).slice(1)},`;
    }
    pieces.push(Buffer.from(pieces.length === 0 ? "[]" : `${between.slice(0, -1)}]`));
    return Buffer.concat(pieces);
  }

  agentCase({ group, hits }: Match): z.output<typeof foundCaseSchema> | undefined {
    const agentCase = this.memory.get(caseKind, group.id);
    return agentCase && { ...this.#views.agentCase(agentCase), ...this.#scored(hits[0]) };
  }

  skill({ group, hits }: Match): z.output<typeof foundSkillSchema> | undefined {
    const skill = this.memory.get(skillKind, group.id);
    return skill && { ...this.#views.skill(skill), ...this.#scored(hits[0]) };
  }

  profiles(): Found["profiles"] {
    return this.memory.all(profileKind).map((profile) => ({ ...this.#views.profile(profile), score: null }));
  }

  #howMatched({ group, hits }: Match): Omit<FoundEpisode, keyof ReturnType<Views["episode"]>> {
    return {
      ...this.#scored(hits[0]),
      provisional: group.kind === "cell",
      excerpt: clip(hits[0].passage.text, EXCERPT_CHARACTERS),
      atomic_facts: this.#factsIn(hits),
    };
  }

  #openingOf(group: Match["group"]): Uint8Array | undefined {
    const kept = this.memory.derived(episodeOpenings);
    const key = `${this.request.viewer.aliases} ${group.id}`;
    if (kept.has(key)) return kept.get(key);
    const episode = this.#episodeOf(group);
    if (!episode) return undefined;
    const opening = new TextEncoder().encode(JSON.stringify(this.#views.episode(episode)).slice(0, -1));
    if (kept.size >= MAX_KEPT_EPISODES) kept.delete(kept.keys().next().value!);
    if (group.kind !== "cell") kept.set(key, opening);
    return opening;
  }

  /** A cell that is still buffered shows as the episode that it would be without a model. */
  #episodeOf({ kind, id }: Match["group"]): Episode | undefined {
    const cell = kind === "cell" && this.memory.bufferedCells.get(id);
    if (cell) return { ...verbatimEpisode(id, cell.messages, this.request.viewer.zone), id, deprecatedBy: null };
    const episode = this.memory.get(episodeKind, id);
    return episode && asServed(this.memory, episode);
  }

  #factsIn(hits: Hit[]): z.output<typeof foundFactSchema>[] {
    const best = hits.filter(({ passage, score }) => passage.kind === "fact" && score >= this.request.minScore);
    return best.slice(0, FACTS_PER_EPISODE).flatMap((hit) => {
      const fact = this.memory.get(factKind, hit.passage.id);
      return fact ? { ...this.#views.fact(fact), ...this.#scored(hit) } : [];
    });
  }

  #scored({ score, explain }: Hit): { score: number; explain?: Record<string, number> } {
    return this.request.explains ? { score, explain: explain() } : { score };
  }
}
