// The part of `search` that runs beside the owner's index: it ranks, groups and shapes what was found.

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
  episodes: z.output<typeof foundEpisodeSchema>[];
  agent_cases: z.output<typeof foundCaseSchema>[];
  agent_skills: z.output<typeof foundSkillSchema>[];
}

export interface Found extends Shelves {
  profiles: (z.output<typeof profileSchema> & { score: null })[];
  notices: string[];
  /** By a match's id. Null unless they were asked for, or if the owner has nothing to search. */
  excerpts: Map<string, string> | null;
}

export async function search(searcher: Searcher, request: SearchRequest): Promise<Found> {
  const { index, zone } = searcher;
  const { counts, radius, minScore, forReview } = request;
  const filter = compileFilter(request.filters, zone);
  const query = await prepareQuery(searcher, request);
  const results = new Results(index.memory, request);
  const excerpts = forReview && index.size > 0 ? new Map<string, string>() : null;

  function shelf<View extends { id: string }>(name: Shelf, show: (match: Match) => View | undefined): View[] {
    const matches = counts[name] ? findMatches(query, name, counts[name], { radius, filter }) : [];
    return matches.flatMap((match) => {
      const view = forReview || match.score >= minScore ? show(match) : undefined;
      if (view) excerpts?.set(view.id, excerptOf(match, zone));
      return view ?? [];
    });
  }
  return {
    episodes: shelf("episodes", (match) => results.episode(match)),
    profiles: request.withProfile ? results.profiles() : [],
    agent_cases: shelf("agent_cases", (match) => results.agentCase(match)),
    agent_skills: shelf("agent_skills", (match) => results.skill(match)),
    notices: query.notices,
    excerpts,
  };
}

/** How matches look in the response. One that has been removed since it was ranked has no view. */
class Results {
  readonly #views: Views;

  constructor(private readonly memory: OwnerMemory, private readonly request: SearchRequest) {
    this.#views = new Views(memory, request.viewer);
  }

  episode({ group, hits }: Match): z.output<typeof foundEpisodeSchema> | undefined {
    const episode = this.#episodeOf(group);
    return episode && {
      ...this.#views.episode(episode),
      ...this.#scored(hits[0]),
      provisional: group.kind === "cell",
      excerpt: clip(hits[0].passage.text, EXCERPT_CHARACTERS),
      atomic_facts: this.#factsIn(hits),
    };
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
