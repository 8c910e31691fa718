import { z } from "zod";
import { compileFilter } from "../memory/filter.ts";
import { caseKind, episodeKind, factKind, profileKind, skillKind } from "../memory/kinds/mod.ts";
import type { BufferedMessage } from "../memory/message.ts";
import { type Owner, ownerKey } from "../memory/owner.ts";
import { clip } from "../memory/text.ts";
import { verbatimEpisode } from "../memory/transcript.ts";
import type { Match } from "../search/matches.ts";
import { METHODS, searchOwner } from "../search/methods.ts";
import type { Hit } from "../search/ranker.ts";
import type { Services } from "../services.ts";
import { numeric, truth } from "../support/lenient.ts";
import { filters, hasOneOwner, ONE_OWNER, ownerFields, ownerOf, scopeFields, scopeOf } from "./fields.ts";
import { defineOperation } from "./operation.ts";
import {
  bufferedMessageSchema,
  caseSchema,
  episodeSchema,
  factSchema,
  profileSchema,
  skillSchema,
  Views,
} from "./views.ts";

const FACTS_PER_EPISODE = 3;
const EXCERPT_CHARACTERS = 600;
const share = numeric(z.number().min(0).max(1)).nullish();

export const explainField = truth.default(false).describe("Show each signal's share in each score");
export const explanation = z.record(z.string(), z.number()).optional().describe("Each signal's share, greatest first");
const scored = { score: z.number(), explain: explanation };

export const queryText = z.string().min(1).max(65_536);

export const search = defineOperation({
  method: "POST",
  path: "/memory/search",
  summary: "Search a user's episodes, or an agent's cases and skills",
  access: "read",
  input: z.strictObject({
    ...ownerFields,
    ...scopeFields,
    query: queryText,
    method: z.enum(METHODS).default("hybrid"),
    top_k: numeric(z.int()).default(-1),
    radius: share,
    min_score: share,
    include_profile: truth.default(false),
    enable_llm_rerank: truth.default(false),
    explain: explainField,
    filters,
    with_readable_episode: truth.nullish().describe("Accepted and ignored"),
  }).refine(hasOneOwner, ONE_OWNER)
    .refine(({ top_k }) => top_k === -1 || (top_k >= 1 && top_k <= 100), "Value error, top_k must be -1 or in 1..100"),
  output: z.object({
    episodes: z.array(episodeSchema.extend({
      ...scored,
      provisional: z.boolean().describe("Its messages are still buffered"),
      excerpt: z.string().describe("The start of the passage that matched best"),
      atomic_facts: z.array(factSchema.extend(scored)),
    })),
    profiles: z.array(profileSchema.extend({ score: z.null() })),
    agent_cases: z.array(caseSchema.extend(scored)),
    agent_skills: z.array(skillSchema.extend(scored)),
    unprocessed_messages: z.array(bufferedMessageSchema),
    notices: z.array(z.string()).describe("How the answer falls short of what was asked"),
  }),
  reach: (input) => ({ scope: scopeOf(input), owners: [ownerOf(input)] }),

  async run(input, call) {
    const { services } = call;
    const zone = services.settings.memory.timezone;
    const owner = ownerOf(input);
    const filter = compileFilter(input.filters, zone);
    const buffered = await bufferedFor(services, owner, input.filters?.session_id);
    const { memory, notices, ...found } = await searchOwner(services, owner, {
      text: input.query,
      method: input.method,
      count: input.top_k === -1 ? null : input.top_k,
      radius: input.radius ?? (input.top_k === -1 ? services.embedder.relatedCosine : -1),
      filter,
      orderByModel: input.enable_llm_rerank,
    });

    const views = new Views(memory, call);
    const isGoodEnough = ({ score }: Match | Hit): boolean => score >= (input.min_score ?? 0);
    const scoreOf = (score: number, hit: Hit): z.output<z.ZodObject<typeof scored>> =>
      input.explain ? { score, explain: hit.explain() } : { score };
    const factsIn = ({ hits, score: ceiling }: Match) =>
      hits.filter((hit) => hit.passage.kind === "fact" && isGoodEnough(hit)).slice(0, FACTS_PER_EPISODE).flatMap(
        (hit) => {
          const fact = memory.get(factKind, hit.passage.id);
          // A model's opinion may have moved the episode's score, and its facts stay on its scale.
          const score = hit.score * (ceiling / hits[0].score || 0);
          return fact ? { ...views.fact(fact), ...scoreOf(score, hit) } : [];
        },
      );

    return {
      episodes: found.episodes.filter(isGoodEnough).flatMap((match) => {
        const { group: { kind, id }, hits, score } = match;
        const open = kind === "cell" && memory.bufferedCells.get(id);
        const episode = open
          ? { ...verbatimEpisode(id, open.messages, zone), id, deprecatedBy: null }
          : memory.get(episodeKind, id);
        if (!episode) return [];
        return {
          ...views.episode(episode),
          ...scoreOf(score, hits[0]),
          provisional: kind === "cell",
          excerpt: clip(hits[0].passage.text, EXCERPT_CHARACTERS),
          atomic_facts: factsIn(match),
        };
      }),
      profiles: input.include_profile
        ? memory.all(profileKind).map((profile) => ({ ...views.profile(profile), score: null }))
        : [],
      agent_cases: found.cases.filter(isGoodEnough).flatMap(({ group, hits, score }) => {
        const agentCase = memory.get(caseKind, group.id);
        return agentCase ? { ...views.agentCase(agentCase), ...scoreOf(score, hits[0]) } : [];
      }),
      agent_skills: found.skills.filter(isGoodEnough).flatMap(({ group, hits, score }) => {
        const skill = memory.get(skillKind, group.id);
        return skill ? { ...views.skill(skill), ...scoreOf(score, hits[0]) } : [];
      }),
      unprocessed_messages: buffered.map((message) => views.bufferedMessage(message)),
      notices,
    };
  },
});

/** The buffer of the session that a filter plainly names, oldest first, for a participant only. */
async function bufferedFor({ sessions }: Services, owner: Owner, id: unknown): Promise<BufferedMessage[]> {
  const cell = typeof id === "string"
    ? await sessions.openCell({ appId: owner.appId, projectId: owner.projectId, id })
    : null;
  if (!cell?.participants.some((participant) => ownerKey(participant) === ownerKey(owner))) return [];
  return cell.messages.sort((a, b) => a.timestamp - b.timestamp);
}
