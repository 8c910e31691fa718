import { z } from "zod";
import { episodeKind } from "../../memory/kinds/mod.ts";
import { byOwner, findAll, memoryId, optionalScopeFields } from "../lookup.ts";
import { type Operation, withinGrant } from "../operation.ts";

const tag = z.string().min(1).max(32);

const taggingSchema = z.object({
  memory_type: z.literal("episode"),
  memory_ids: z.array(memoryId).min(1).max(200),
  tags: z.array(tag).min(1).max(100),
  ...optionalScopeFields,
});

const taggedSchema = z.object({
  requested: z.int().describe("The ids sent"),
  matched: z.int().describe("The episodes found, changed or not"),
});

function tagging(
  summary: string,
  combine: (had: Set<string>, sent: Set<string>) => Set<string>,
  schema = taggingSchema,
): Operation<z.output<typeof taggingSchema>, z.output<typeof taggedSchema>> {
  return {
    summary,
    access: "write",
    input: schema,
    output: taggedSchema,
    reach: withinGrant,

    async run(input, call) {
      let matched = 0;
      for (const { owner, ids } of byOwner(await findAll(call, episodeKind, input.memory_ids, input))) {
        matched += await call.services.writer.commit(owner, async (draft) => {
          const memory = await draft.memory();
          const episodes = ids.flatMap((id) => memory.get(episodeKind, id) ?? []);
          for (const episode of episodes) {
            const had = new Set(episode.tags);
            const tags = combine(had, new Set(input.tags));
            if (tags.symmetricDifference(had).size > 0) await draft.put(episodeKind, { ...episode, tags: [...tags] });
          }
          return episodes.length;
        });
      }
      return { requested: input.memory_ids.length, matched };
    },
  };
}

export const bindTags = tagging("Add tags to episodes", (had, sent) => had.union(sent));
export const unbindTags = tagging("Take tags off episodes", (had, sent) => had.difference(sent));
export const replaceTags = tagging(
  "Overwrite episodes' tags",
  (_had, sent) => sent,
  taggingSchema.extend({ tags: z.array(tag).max(100) }),
);
