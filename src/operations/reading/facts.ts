import { z } from "zod";
import { compileFilter } from "../../memory/filter.ts";
import { episodeKind } from "../../memory/kinds/mod.ts";
import { metadataUnder } from "../../memory/metadata.ts";
import { supersessions } from "../../memory/supersession.ts";
import { factsOf, liveEpisodes } from "../../memory/visibility.ts";
import { truth } from "../../support/lenient.ts";
import { versionOf } from "../correcting/fields.ts";
import { filters, oneOwner, ownerId, ownerOf, scopeFields } from "../fields.ts";
import { defineOperation, viewerOf } from "../operation.ts";
import { pageOf, paging } from "../paging.ts";
import { factSchema } from "../view_schemas.ts";
import { Views } from "../views.ts";

export const listFacts = defineOperation({
  summary: "List a user's facts, newest first",
  access: "read",
  showsConversations: true,
  input: z.strictObject({
    user_id: ownerId,
    ...scopeFields,
    include_superseded: truth.default(false),
    ...paging,
    filters,
  }),
  output: z.object({
    facts: z.array(factSchema.extend({
      timestamp: z.string(),
      valid_from: z.string().nullable().describe("When it became true, if that was before it was said"),
      session_id: z.string().nullable(),
      episode_id: z.string(),
      message_ids: z.array(z.string()),
      version: z.string().describe("For `update`"),
    })),
    total_count: z.int(),
    count: z.int(),
  }),
  reach: oneOwner,

  async run(input, call) {
    const filter = compileFilter(input.filters, call.services.settings.memory.timezone);
    const memory = await call.services.reader.open(ownerOf(input));
    const views = new Views(memory, viewerOf(call));
    const superseded = memory.derived(supersessions);
    const listed = liveEpisodes(memory)
      .flatMap((episode) => factsOf(memory, episode).map((fact) => ({ fact, episode })))
      .filter(({ fact }) => input.include_superseded || !superseded.has(fact.id))
      .filter(({ fact, episode }) =>
        filter?.({
          ...fact,
          senderIds: episode.senderIds,
          metadata: metadataUnder(memory, episode, fact.messageIds),
        }) ?? true
      )
      .sort((a, b) => b.fact.timestamp - a.fact.timestamp || (a.fact.id < b.fact.id ? 1 : -1));
    const facts = pageOf(listed, input)
      .map(({ fact, episode }) => ({
        ...views.fact(fact),
        timestamp: views.time(fact.timestamp),
        valid_from: fact.validFrom ? views.time(fact.validFrom) : null,
        session_id: fact.sessionId,
        episode_id: views.idOf(episodeKind, episode),
        message_ids: fact.messageIds,
        version: versionOf(fact),
      }));
    return { facts, total_count: listed.length, count: facts.length };
  },
});
