import { z } from "zod";
import { compileFilter } from "../memory/filter.ts";
import { caseKind, episodeKind, factKind, profileKind, skillKind } from "../memory/kinds/mod.ts";
import type { BufferedMessage } from "../memory/message.ts";
import { type Owner, ownerKey, publicId } from "../memory/owner.ts";
import { verbatimEpisode } from "../memory/transcript.ts";
import { supersessions } from "../memory/visibility.ts";
import type { Group } from "../search/passages.ts";
import type { Hit } from "../search/ranker.ts";
import { retrieve } from "../search/retrieve.ts";
import type { Services } from "../services.ts";
import { numeric, truth } from "../support/lenient.ts";
import { filters, hasOneOwner, ONE_OWNER, ownerFields, ownerOf, scopeFields, scopeOf } from "./fields.ts";
import { defineOperation } from "./operation.ts";
import { bufferedMessageSchema, caseSchema, episodeSchema, profileSchema, skillSchema, Views } from "./views.ts";

const FACTS_PER_EPISODE = 3;
const share = numeric(z.number().min(0).max(1)).nullish();
const scored = { score: z.number() };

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
    method: z.enum(["keyword", "vector", "hybrid", "agentic", "llm_multiround"]).default("hybrid"),
    top_k: numeric(z.int()).default(-1),
    radius: share,
    min_score: share,
    include_profile: truth.default(false),
    enable_llm_rerank: truth.default(false),
    filters,
    with_readable_episode: truth.nullish().describe("Accepted and ignored"),
  }).refine(hasOneOwner, ONE_OWNER)
    .refine(({ top_k }) => top_k === -1 || (top_k >= 1 && top_k <= 100), "Value error, top_k must be -1 or in 1..100"),
  output: z.object({
    episodes: z.array(episodeSchema.extend({
      ...scored,
      provisional: z.boolean().describe("Its messages are still buffered"),
      atomic_facts: z.array(z.object({ id: z.string(), content: z.string(), ...scored })),
    })),
    profiles: z.array(profileSchema.extend({ score: z.null() })),
    agent_cases: z.array(caseSchema.extend(scored)),
    agent_skills: z.array(skillSchema.extend(scored)),
    unprocessed_messages: z.array(bufferedMessageSchema),
    notices: z.array(z.string()).describe("How the answer falls short of what was asked"),
  }),
  reach: (input) => ({ scope: scopeOf(input), owners: [ownerOf(input)] }),

  async run(input, { services }) {
    const zone = services.settings.memory.timezone;
    const owner = ownerOf(input);
    const filter = compileFilter(input.filters, zone);
    const buffered = await bufferedFor(services, owner, input.filters?.session_id);
    const method = input.method === "keyword" || input.method === "vector" ? input.method : "hybrid";
    const { index: { memory }, hits, notices } = await retrieve(services, owner, {
      text: input.query,
      method,
      radius: input.radius ?? (input.top_k === -1 ? services.embedder.relatedCosine : -1),
      admits: ({ group }) => filter?.(group.facets) ?? true,
    });
    if (method !== input.method) notices.push(`${input.method} needs a chat model, so this is a hybrid search`);

    const superseded = memory.derived(supersessions);
    const shown = hits.filter(({ passage, score }) =>
      score >= (input.min_score ?? 0) && !(passage.kind === "fact" && superseded.has(passage.id))
    );
    const groups = [...Map.groupBy(shown, ({ passage: { group } }) => group.kind + group.id).values()];
    const best = (most: number, ...kinds: Group["kind"][]): Hit[][] =>
      groups.filter(([{ passage }]) => kinds.includes(passage.group.kind)).slice(
        0,
        input.top_k === -1 ? most : input.top_k,
      );
    const views = new Views(memory, zone);

    return {
      episodes: best(100, ...owner.track === "user" ? ["episode", "cell"] as const : []).flatMap((group) => {
        const [{ passage: { group: { kind, id } }, score }] = group;
        const open = kind === "cell" && memory.bufferedCells.get(id);
        const episode = open
          ? { ...verbatimEpisode(id, open.messages, zone), id, deprecatedBy: null }
          : memory.get(episodeKind, id);
        const atomic_facts = group.filter(({ passage }) => passage.kind === "fact").slice(0, FACTS_PER_EPISODE).flatMap(
          (hit) => {
            const fact = memory.get(factKind, hit.passage.id);
            return fact ? { id: publicId(owner, fact.id), content: fact.text, score: hit.score } : [];
          },
        );
        return episode ? { ...views.episode(episode), score, provisional: kind === "cell", atomic_facts } : [];
      }),
      profiles: input.include_profile
        ? memory.all(profileKind).map((profile) => ({ ...views.profile(profile), score: null }))
        : [],
      agent_cases: best(10, "agent_case").flatMap(([{ passage, score }]) => {
        const found = memory.get(caseKind, passage.id);
        return found ? { ...views.agentCase(found), score } : [];
      }),
      agent_skills: best(10, "agent_skill").flatMap(([{ passage, score }]) => {
        const found = memory.get(skillKind, passage.id);
        return found ? { ...views.skill(found), score } : [];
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
