import { z } from "zod";
import { clusterIdOf } from "../../memory/clusters.ts";
import { caseWritten } from "../../memory/events.ts";
import { caseKind, episodeKind, skillKind } from "../../memory/kinds/mod.ts";
import type { Owner } from "../../memory/owner.ts";
import { isTold } from "../../memory/receipts.ts";
import type { Services } from "../services.ts";
import { ownersWith } from "../../store/catalogue/owners.ts";
import { truth } from "../../support/lenient.ts";
import { defineOperation } from "../operation.ts";

export const cascadeBackfill = defineOperation({
  method: "POST",
  path: "/cascade/backfill",
  summary: "Queue the clustering of episodes, and the learning of skills from cases, where that was never done",
  access: "admin",
  input: z.object({ clusters: truth.default(false), skills: truth.default(false) }),
  output: z.object({ runs: z.int() }),
  reach: () => ({}),

  async run({ clusters, skills }, { services }) {
    await services.cascade.ready;
    let runs = 0;
    for (const user of clusters ? await ownersWith(services.database.sql, episodeKind) : []) {
      runs += await clusterEpisodes(services, user);
    }
    for (const agent of skills ? await ownersWith(services.database.sql, caseKind) : []) {
      runs += await learnSkills(services, agent);
    }
    return { runs };
  },
});

/** One run places all of a user's episodes that have no cluster. */
async function clusterEpisodes({ database, reader, scheduler }: Services, owner: Owner): Promise<number> {
  const memory = await reader.open(owner);
  const episode = memory.all(episodeKind).find((episode) => isTold(episode) && !clusterIdOf(memory, episode.id));
  if (!episode) return 0;
  const clustering = scheduler.registry.find("trigger_profile_clustering")!;
  await database.write((tx) => scheduler.enqueue(tx, clustering, { owner, episodeId: episode.id }));
  return 1;
}

async function learnSkills({ database, reader, scheduler }: Services, owner: Owner): Promise<number> {
  const memory = await reader.open(owner);
  const learned = new Set(memory.all(skillKind).flatMap(({ sourceCaseIds }) => sourceCaseIds));
  const cases = memory.all(caseKind).filter(({ id }) => !learned.has(id) && !clusterIdOf(memory, id));
  await database.write(async (tx) => {
    for (const { id } of cases) await scheduler.emit(tx, caseWritten, { owner, caseId: id });
  });
  return cases.length;
}
