import { z } from "zod";
import {
  caseKind,
  episodeKind,
  feedbackKind,
  type MemoryRecord,
  profileKind,
  sessionIdOf,
  skillKind,
} from "../../memory/kinds/mod.ts";
import { itemsOf } from "../../memory/profile_items.ts";
import { EverkeepError } from "../../support/errors.ts";
import { masked } from "../fields.ts";
import { findOne, memoryId, notFound, optionalScopeFields } from "../lookup.ts";
import { defineOperation, viewerOf, withinGrant } from "../operation.ts";
import { Views } from "../views.ts";
import { feedbackReasonSchema } from "./fields.ts";

const RATED = { episode: episodeKind, profile: profileKind, agent_case: caseKind, agent_skill: skillKind };

export const feedback = defineOperation({
  summary: "Rate a memory, without changing it",
  access: "write",
  input: z.object({
    memory_type: z.enum(["episode", "profile", "agent_case", "agent_skill"]),
    memory_id: memoryId,
    item_id: z.string().regex(/^(ei|it)_[0-9a-f]{24}$/).nullish().describe("The item of a profile"),
    rating: z.enum(["positive", "negative"]),
    reason: feedbackReasonSchema,
    note: z.string().min(1).max(256).nullish(),
    suggestion: z.string().min(1).max(8000).nullish(),
    ...optionalScopeFields,
  }).refine(
    ({ memory_type, item_id }) => (memory_type === "profile") === Boolean(item_id),
    "Value error, item_id is required for a profile, and only for a profile",
  ).refine(
    ({ rating, reason, suggestion }) => rating === "negative" || !(reason || suggestion),
    "Value error, reason and suggestion need a negative rating",
  ),
  output: z.object({ id: z.string() }),
  reach: withinGrant,

  async run(input, call) {
    const { writer, clock, settings } = call.services;
    const { item_id, rating, reason = null, note = null, suggestion = null } = input;
    const kind = RATED[input.memory_type];
    const { memory: { owner }, id } = await findOne(call, kind, input.memory_id, input);

    return await writer.commit(owner, async (draft) => {
      const memory = await draft.memory();
      const [record, cell] = [memory.get<MemoryRecord>(kind, id), memory.bufferedCells.get(id)];
      if (!record && !cell) throw notFound(input.memory_id);
      if (item_id && !itemsOf(memory.get(profileKind, id)!).some((item) => item.item_id === item_id)) {
        throw new EverkeepError("NOT_FOUND", `The profile has no item ${item_id}`);
      }
      const sessionId = cell?.messages[0].sessionId ?? sessionIdOf(record ?? null);
      const target = { parentType: kind.name, parentId: item_id ?? id, sessionId };
      const said = masked(settings, { note, suggestion });
      const saved = await draft.add(feedbackKind, { timestamp: clock.now(), ...target, rating, reason, ...said });
      return { id: new Views(memory, viewerOf(call)).idOf(feedbackKind, saved) };
    });
  },
});
