import { z } from "zod";
import { episodeCorrected } from "../../memory/events.ts";
import { contentHash, type Episode, episodeKind } from "../../memory/kinds/mod.ts";
import { plainSummary } from "../../memory/transcript.ts";
import { noteCorrection } from "../../store/corrections.ts";
import type { Draft } from "../../store/draft.ts";
import { EverkeepError } from "../../support/errors.ts";
import { viewerOf } from "../dialect.ts";
import { masked } from "../fields.ts";
import { findOne, memoryId, notFound, optionalScopeFields } from "../lookup.ts";
import { defineOperation } from "../operation.ts";
import { listedEpisodeSchema } from "../view_schemas.ts";
import { Views } from "../views.ts";
import { reasonSchema } from "./reasons.ts";

const PATCHED = { episode: "content", summary: "summary", subject: "subject" } as const;

const patchSchema = z.strictObject({
  episode: z.string().min(1).max(8000).nullish(),
  summary: z.string().min(1).max(1000).nullish(),
  subject: z.string().min(1).max(200).nullish(),
}).refine((patch) => Object.values(patch).some(Boolean), "Value error, give one of episode, summary and subject");

type Patch = z.output<typeof patchSchema>;

export const update = defineOperation({
  method: "POST",
  path: "/memory/update",
  summary: "Correct an episode; its facts and the profile follow",
  access: "write",
  input: z.object({
    memory_type: z.literal("episode"),
    memory_id: memoryId,
    patch: patchSchema,
    reason: reasonSchema,
    ...optionalScopeFields,
  }),
  output: listedEpisodeSchema.extend({ unchanged: z.boolean().describe("It already read so: nothing was written") }),
  reach: () => ({ filtered: true }),

  async run(input, call) {
    const { writer, reader, clock, settings } = call.services;
    const { memory: { owner }, id } = await findOne(call, episodeKind, input.memory_id, input);
    const { patch, reason } = masked(settings, { patch: input.patch, reason: input.reason });

    const { episode, unchanged } = await writer.commit(owner, async (draft) => {
      const before = await editableEpisode(draft, id, input.memory_id);
      const fields = (Object.keys(PATCHED) as (keyof Patch)[])
        .filter((field) => patch[field] && patch[field] !== before[PATCHED[field]]);
      if (fields.length === 0) return { episode: before, unchanged: true };
      const episode = patched(before, patch, clock.now());
      await draft.put(episodeKind, episode);
      await noteCorrection(draft, { episodeId: id, action: "edited", fields, reason, now: clock.now() });
      if (fields.includes("episode")) draft.emit(episodeCorrected, { owner, episodeId: id });
      return { episode, unchanged: false };
    });
    return { ...new Views(await reader.open(owner), viewerOf(call)).listedEpisode(episode), unchanged };
  },
});

async function editableEpisode(draft: Draft, id: string, idAsSent: string): Promise<Episode> {
  const memory = await draft.memory();
  const episode = memory.get(episodeKind, id);
  if (episode?.deprecatedBy === null) return episode;
  if (episode) throw new EverkeepError("CONFLICT", "This episode was merged into another; its provenance names that");
  if (memory.bufferedCells.has(id)) throw new EverkeepError("CONFLICT", "This episode is provisional; flush it first");
  throw notFound(idAsSent);
}

function patched(before: Episode, patch: Patch, now: number): Episode {
  const content = patch.episode ?? before.content;
  const isRetold = content !== before.content;
  return {
    ...before,
    content,
    summary: patch.summary ?? (isRetold ? plainSummary(content) : before.summary),
    subject: patch.subject ?? before.subject,
    writtenHash: before.writtenHash ?? contentHash(before.content),
    editedAt: now,
  };
}
