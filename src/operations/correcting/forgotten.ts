// What users asked the assistant to forget: seeing it, and undoing it.

import { z } from "zod";
import { factsSuperseded, profileOutdated } from "../../memory/events.ts";
import { episodeKind, factKind, type Forgetting, forgettingKind, sourceKind } from "../../memory/kinds/mod.ts";
import type { OwnerMemory } from "../../memory/owner_memory.ts";
import { oneOwner, ownerId, ownerOf, scopeFields } from "../fields.ts";
import { memoryId, notFound } from "../lookup.ts";
import { defineOperation, viewerOf } from "../operation.ts";
import { pageOf, paging } from "../paging.ts";
import { Views } from "../views.ts";

const forgettingSchema = z.object({
  id: z.string(),
  timestamp: z.string().describe("When the user asked"),
  episode_id: z.string().describe("Where they asked"),
  restored_at: z.string().nullable(),
  facts: z.array(z.object({ id: z.string(), content: z.string() })),
  messages: z.array(z.object({ message_id: z.string(), session_id: z.string(), content: z.string() })),
});

export const listForgotten = defineOperation({
  summary: "List what a user asked the assistant to forget, newest first",
  access: "read",
  showsConversations: true,
  input: z.strictObject({ user_id: ownerId, ...scopeFields, ...paging }),
  output: z.object({ forgotten: z.array(forgettingSchema), total_count: z.int(), count: z.int() }),
  reach: oneOwner,

  async run(input, call) {
    const memory = await call.services.reader.open(ownerOf(input));
    const views = new Views(memory, viewerOf(call));
    const all = memory.all(forgettingKind).sort((a, b) => a.id < b.id ? 1 : -1);
    const forgotten = pageOf(all, input).map((forgetting) => viewOf(memory, views, forgetting));
    return { forgotten, total_count: all.length, count: forgotten.length };
  },
});

export const restoreForgotten = defineOperation({
  summary: "Undo a request to forget, so that what it hid is recalled again",
  access: "write",
  input: z.strictObject({ user_id: ownerId, ...scopeFields, id: memoryId }),
  output: forgettingSchema,
  reach: oneOwner,

  run(input, call) {
    const owner = ownerOf(input);
    return call.services.writer.commit(owner, async (draft) => {
      const memory = await draft.memory();
      const views = new Views(memory, viewerOf(call));
      const found = memory.all(forgettingKind).find((each) => views.idOf(forgettingKind, each) === input.id);
      if (!found) throw notFound(input.id);
      const restored: Forgetting = { ...found, restoredAt: found.restoredAt ?? call.services.clock.now() };
      await draft.put(forgettingKind, restored);
      for (const event of [factsSuperseded, profileOutdated]) draft.emit(event, { owner });
      return viewOf(memory, views, restored);
    });
  },
});

function viewOf(memory: OwnerMemory, views: Views, forgetting: Forgetting): z.output<typeof forgettingSchema> {
  const { timestamp, askedIn, restoredAt, hides } = forgetting;
  return {
    id: views.idOf(forgettingKind, forgetting),
    timestamp: views.time(timestamp),
    episode_id: views.idOf(episodeKind, { id: askedIn }),
    restored_at: restoredAt === null ? null : views.time(restoredAt),
    facts: hides.flatMap((id) => memory.get(factKind, id) ?? [])
      .map((fact) => ({ id: views.idOf(factKind, fact), content: fact.text })),
    messages: hides.flatMap((id) => memory.get(sourceKind, id) ?? [])
      .map(({ messageId, sessionId, text }) => ({ message_id: messageId, session_id: sessionId, content: text })),
  };
}
