// How the matches of a search look in its response.

import { z } from "zod";
import { caseKind, type Episode, episodeKind, factKind, skillKind } from "../../memory/kinds/mod.ts";
import type { OwnerMemory } from "../../memory/owner_memory.ts";
import { clip } from "../../memory/text.ts";
import { verbatimEpisode } from "../../memory/transcript.ts";
import type { Match } from "../../search/matches.ts";
import type { Hit } from "../../search/ranking/ranker.ts";
import type { Call } from "../operation.ts";
import { caseSchema, episodeSchema, factSchema, skillSchema } from "../view_schemas.ts";
import { Views } from "../views.ts";

const FACTS_PER_EPISODE = 3;
const EXCERPT_CHARACTERS = 600;

export const explanation = z.record(z.string(), z.number()).optional().describe("Each signal's share, greatest first");
const scored = { score: z.number(), explain: explanation };

const foundFactSchema = factSchema.extend(scored);

export const foundEpisodeSchema = episodeSchema.extend({
  ...scored,
  provisional: z.boolean().describe("Its messages are still buffered"),
  excerpt: z.string().describe("The start of the passage that matched best"),
  atomic_facts: z.array(foundFactSchema),
});
export const foundCaseSchema = caseSchema.extend(scored);
export const foundSkillSchema = skillSchema.extend(scored);

/** Leaves out what scores below `minScore`, and what has been removed since it was ranked. */
export class Results {
  readonly views: Views;
  readonly #zone: string;

  constructor(
    private readonly memory: OwnerMemory,
    call: Call,
    private readonly explains: boolean,
    private readonly minScore: number,
  ) {
    this.views = new Views(memory, call);
    this.#zone = call.services.settings.memory.timezone;
  }

  episodes(matches: Match[]): z.output<typeof foundEpisodeSchema>[] {
    return this.#goodEnough(matches).flatMap((match) => {
      const { group, hits: [best], score } = match;
      const episode = this.#episodeOf(group);
      if (!episode) return [];
      return {
        ...this.views.episode(episode),
        ...this.#scored(score, best),
        provisional: group.kind === "cell",
        excerpt: clip(best.passage.text, EXCERPT_CHARACTERS),
        atomic_facts: this.#factsIn(match),
      };
    });
  }

  cases(matches: Match[]): z.output<typeof foundCaseSchema>[] {
    return this.#goodEnough(matches).flatMap(({ group, hits: [best], score }) => {
      const agentCase = this.memory.get(caseKind, group.id);
      return agentCase ? { ...this.views.agentCase(agentCase), ...this.#scored(score, best) } : [];
    });
  }

  skills(matches: Match[]): z.output<typeof foundSkillSchema>[] {
    return this.#goodEnough(matches).flatMap(({ group, hits: [best], score }) => {
      const skill = this.memory.get(skillKind, group.id);
      return skill ? { ...this.views.skill(skill), ...this.#scored(score, best) } : [];
    });
  }

  /** A cell that is still buffered shows as the episode that it would be without a model. */
  #episodeOf({ kind, id }: Match["group"]): Episode | undefined {
    const cell = kind === "cell" && this.memory.bufferedCells.get(id);
    return cell
      ? { ...verbatimEpisode(id, cell.messages, this.#zone), id, deprecatedBy: null }
      : this.memory.get(episodeKind, id);
  }

  #factsIn({ hits, score }: Match): z.output<typeof foundFactSchema>[] {
    // A model's opinion may have moved the episode's score, and its facts stay on its scale.
    const scale = score / hits[0].score || 0;
    const best = this.#goodEnough(hits.filter(({ passage }) => passage.kind === "fact")).slice(0, FACTS_PER_EPISODE);
    return best.flatMap((hit) => {
      const fact = this.memory.get(factKind, hit.passage.id);
      return fact ? { ...this.views.fact(fact), ...this.#scored(hit.score * scale, hit) } : [];
    });
  }

  #goodEnough<T extends Match | Hit>(found: T[]): T[] {
    return found.filter(({ score }) => score >= this.minScore);
  }

  #scored(score: number, hit: Hit): z.output<z.ZodObject<typeof scored>> {
    return this.explains ? { score, explain: hit.explain() } : { score };
  }
}
