import { z } from "zod";
import type { BufferedMessage } from "../../memory/message.ts";
import { type Owner, ownerKey, ownSession, sharedSession } from "../../memory/owner.ts";
import { numeric, truth } from "../../support/lenient.ts";
import {
  explainField,
  filters,
  hasOneOwner,
  ONE_OWNER,
  oneOwner,
  ownerFields,
  ownerOf,
  queryText,
  scopeFields,
} from "../fields.ts";
import { defineOperation, viewerOf } from "../operation.ts";
import type { Services } from "../services.ts";
import {
  bufferedMessageSchema,
  foundCaseSchema,
  foundEpisodeSchema,
  foundSkillSchema,
  profileSchema,
} from "../view_schemas.ts";
import { bufferedMessageView } from "../views.ts";
import { METHODS, searchOwner } from "./search_methods.ts";

const share = numeric(z.number().min(0).max(1)).nullish();

export const search = defineOperation({
  summary: "Search a user's episodes, or an agent's cases and skills",
  access: "read",
  showsConversations: true,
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
    episodes: z.array(foundEpisodeSchema),
    profiles: z.array(profileSchema.extend({ score: z.null() })),
    agent_cases: z.array(foundCaseSchema),
    agent_skills: z.array(foundSkillSchema),
    unprocessed_messages: z.array(bufferedMessageSchema),
    notices: z.array(z.string()).describe("How the answer falls short of what was asked"),
  }),
  reach: oneOwner,

  async run(input, call) {
    const { services } = call;
    const owner = ownerOf(input);
    const viewer = viewerOf(call);
    const buffered = await bufferedFor(services, owner, input.filters?.session_id);
    const found = await searchOwner(services, owner, {
      text: input.query,
      method: input.method,
      count: input.top_k === -1 ? null : input.top_k,
      radius: input.radius ?? (input.top_k === -1 ? "related" : -1),
      filters: input.filters,
      minScore: input.min_score ?? 0,
      withProfile: input.include_profile,
      orderByModel: input.enable_llm_rerank,
      explains: input.explain,
      viewer,
    });
    return { ...found, unprocessed_messages: buffered.map((message) => bufferedMessageView(message, owner, viewer)) };
  },
});

/** The buffers of the sessions that a filter plainly names, oldest first, for a participant only. */
async function bufferedFor({ sessions }: Services, owner: Owner, id: unknown): Promise<BufferedMessage[]> {
  if (typeof id !== "string") return [];
  const own = ownSession(owner, id);
  const cells = await Promise.all([own, sharedSession(own)].map((session) => sessions.openCell(session)));
  return cells.filter((cell) => cell?.participants.some((participant) => ownerKey(participant) === ownerKey(owner)))
    .flatMap((cell) => cell!.messages).sort((a, b) => a.timestamp - b.timestamp);
}
