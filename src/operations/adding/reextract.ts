import { z } from "zod";
import { extractionWanted } from "../../memory/events.ts";
import type { Episode } from "../../memory/kinds/mod.ts";
import { scopeKey } from "../../memory/owner.ts";
import type { OwnerMemory } from "../../memory/owner_memory.ts";
import { awaitsFacts, awaitsProfile, isNarrated } from "../../memory/receipts.ts";
import { estimateTokens } from "../../memory/text.ts";
import { factsOf, liveEpisodes } from "../../memory/visibility.ts";
import { ownersOnTrack } from "../../store/catalogue/owners.ts";
import { EverkeepError } from "../../support/errors.ts";
import { truth } from "../../support/lenient.ts";
import { ownerId, ownerOrScope, promptsField, scopeFields, scopeOf, sessionId } from "../fields.ts";
import { defineOperation } from "../operation.ts";

/** Instructions, with the known facts or the profile. */
const OVERHEAD_TOKENS = 1200;
/** An answer is seldom longer than this share of the conversation. */
const ANSWER_SHARE = 0.5;

export const reextract = defineOperation({
  summary: "Estimate, then start, the model's work on episodes that have not had it",
  access: "admin",
  input: z.strictObject({
    ...scopeFields,
    user_id: ownerId.nullish().describe("Every user of the scope by default"),
    session_id: sessionId.nullish(),
    confirm: truth.default(false).describe("Without it, nothing is started and nothing is spent"),
    prompts: promptsField,
  }),
  output: z.object({
    status: z.enum(["estimated", "queued"]),
    episodes: z.int(),
    model_calls: z.int().describe("For narratives, facts and profiles; agents' tasks add up to three each"),
    input_tokens: z.int(),
    output_tokens: z.int(),
  }),
  reach: ownerOrScope,

  async run(input, { services: { chat, database, reader, scheduler, settings } }) {
    const { confirm, prompts, session_id } = input;
    if (confirm && !chat) {
      throw new EverkeepError("CAPABILITY_UNAVAILABLE", "There is no chat model: set api_key or base_url in [llm]");
    }
    const owners = ownerOrScope(input).owners ??
      (await ownersOnTrack(database.sql, "user")).filter((user) => scopeKey(user) === scopeKey(scopeOf(input)));
    const total = { episodes: 0, model_calls: 0, input_tokens: 0, output_tokens: 0 };
    for (const owner of owners) {
      const memory = await reader.open(owner);
      const episodes = liveEpisodes(memory).sort((a, b) => a.timestamp - b.timestamp)
        .filter((episode) => (!session_id || episode.sessionId === session_id) && readingsLeft(memory, episode) > 0);
      for (const episode of episodes) {
        const [readings, tokens] = [readingsLeft(memory, episode), estimateTokens(episode.content)];
        const calls = readings * Math.ceil(tokens / settings.llm.max_input_tokens);
        total.episodes++;
        total.model_calls += calls;
        total.input_tokens += readings * tokens + calls * OVERHEAD_TOKENS;
        total.output_tokens += Math.ceil(readings * tokens * ANSWER_SHARE);
      }
      if (!confirm || episodes.length === 0) continue;
      await database.write(async (tx) => {
        for (const episode of episodes) {
          await scheduler.emit(tx, extractionWanted, {
            owner,
            episodeId: episode.id,
            verbatim: !isNarrated(episode),
            prompts,
          });
        }
      });
    }
    return { status: confirm ? "queued" as const : "estimated" as const, ...total };
  },
});

/** How many of its narrative, its facts and its place in the profile an episode lacks. */
function readingsLeft(memory: OwnerMemory, episode: Episode): number {
  const lacksFacts = awaitsFacts(memory, episode) && factsOf(memory, episode).length === 0;
  return Number(!isNarrated(episode)) + Number(lacksFacts) + Number(awaitsProfile(memory, episode));
}
