import { z } from "zod";
import { compileFilter, type Facets, LISTING_FIELDS } from "../../memory/filter.ts";
import { caseKind, episodeKind, type Kind, profileKind, skillKind } from "../../memory/kinds/mod.ts";
import { metadataUnder, withMetadata } from "../../memory/metadata.ts";
import { liveEpisodes } from "../../memory/visibility.ts";
import { truth } from "../../support/lenient.ts";
import { filters, hasOneOwner, ONE_OWNER, oneOwner, ownerFields, ownerOf, scopeFields } from "../fields.ts";
import { defineOperation, viewerOf } from "../operation.ts";
import { pageOf, paging } from "../paging.ts";
import { caseSchema, listedEpisodeSchema, profileSchema, skillSchema } from "../view_schemas.ts";
import { Views } from "../views.ts";

export const get = defineOperation({
  summary: "List an owner's memories of one kind",
  access: "read",
  showsConversations: true,
  input: z.strictObject({
    ...ownerFields,
    ...scopeFields,
    memory_type: z.enum(["episode", "profile", "agent_case", "agent_skill"]),
    ...paging,
    sort_by: z.enum(["timestamp", "updated_at"]).default("timestamp"),
    sort_order: z.enum(["desc", "asc"]).default("desc"),
    filters: filters.describe(`${filters.description}; for episodes, also tag`),
    with_readable_episode: truth.nullish().describe("Accepted and ignored"),
  }).refine(hasOneOwner, ONE_OWNER).superRefine(({ user_id, memory_type }, context) => {
    if (memory_type.startsWith("agent_") !== Boolean(user_id)) return;
    context.addIssue(
      `Value error, memory_type '${memory_type}' is not valid when ${user_id ? "user_id" : "agent_id"} is set`,
    );
  }),
  output: z.object({
    episodes: z.array(listedEpisodeSchema),
    profiles: z.array(profileSchema),
    agent_cases: z.array(caseSchema),
    agent_skills: z.array(skillSchema),
    total_count: z.int(),
    count: z.int(),
  }),
  reach: oneOwner,

  async run(input, call) {
    const { reader, settings } = call.services;
    const filter = compileFilter(input.filters, settings.memory.timezone, LISTING_FIELDS);
    const memory = await reader.open(ownerOf(input));
    const views = new Views(memory, viewerOf(call));
    const none = { episodes: [], profiles: [], agent_cases: [], agent_skills: [] };

    function select<T extends Facets & { id: string }>(
      kind: Kind,
      records: T[],
      facetsOf = (record: T): Facets => record,
    ): [T[], { total_count: number; count: number }] {
      const timeOf = (record: T): number =>
        (input.sort_by === "timestamp" ? record.timestamp : undefined) ?? memory.originOf(kind, record.id)!.updatedAt;
      const sorted = (filter ? records.filter((record) => filter(facetsOf(record))) : records).sort((a, b) =>
        timeOf(a) - timeOf(b) || (a.id < b.id ? -1 : 1)
      );
      if (input.sort_order === "desc") sorted.reverse();
      const shown = pageOf(sorted, input);
      return [shown, { total_count: sorted.length, count: shown.length }];
    }

    switch (input.memory_type) {
      case "episode": {
        const [shown, counts] = select(
          episodeKind,
          liveEpisodes(memory),
          (episode) => withMetadata(episode, metadataUnder(memory, episode)),
        );
        return { ...none, episodes: shown.map((episode) => views.listedEpisode(episode)), ...counts };
      }
      case "agent_case": {
        const [shown, counts] = select(
          caseKind,
          memory.all(caseKind).filter(({ deprecatedBy }) => deprecatedBy === null),
        );
        return { ...none, agent_cases: shown.map((agentCase) => views.agentCase(agentCase)), ...counts };
      }
      case "agent_skill": {
        const [shown, counts] = select(skillKind, memory.all(skillKind));
        return { ...none, agent_skills: shown.map((skill) => views.skill(skill)), ...counts };
      }
      case "profile": {
        const profiles = memory.all(profileKind).map((profile) => views.profile(profile));
        return { ...none, profiles, total_count: profiles.length, count: profiles.length };
      }
    }
  },
});
