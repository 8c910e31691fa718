// Bringing the indexes, and what strategies make, in line with the files.

import { join, resolve } from "node:path";
import { z } from "zod";
import { clusterIdOf } from "../memory/clusters.ts";
import { caseWritten } from "../memory/events.ts";
import { caseKind, episodeKind, skillKind } from "../memory/kinds/mod.ts";
import type { Owner } from "../memory/owner.ts";
import { isNarrated } from "../memory/receipts.ts";
import { damageIn, recordCounts } from "../store/cascade/report.ts";
import { ownersWith } from "../store/catalogue/owners.ts";
import { EverkeepError } from "../support/errors.ts";
import { absent } from "../support/files.ts";
import { randomHex } from "../support/hash.ts";
import { truth } from "../support/lenient.ts";
import { isPossiblePath, isWithin } from "../support/paths.ts";
import { defineOperation } from "./operation.ts";
import type { Services } from "./services.ts";

const FILES_IN_STATUS = 1000;

export const cascadeStatus = defineOperation({
  summary: "Count the records in the files, and list the files that need mending",
  access: "admin",
  input: z.object({ wait: truth.default(false).describe("Answer only once the scan at start has ended") }),
  output: z.object({
    watching: z.boolean().describe("If not, edits by hand wait for the next scan"),
    pending: z.int(),
    pending_vectors: z.int(),
    records: z.record(z.string(), z.int()),
    damaged_files: z.int(),
    problems: z.array(z.object({ file: z.string(), line: z.int(), message: z.string(), unreadable: z.boolean() })),
    failures: z.array(z.string()),
  }),

  async run({ wait }, { services: { cascade, database, folders, backfill } }) {
    if (wait) await cascade.ready;
    const { files, problems } = await damageIn(database.sql, folders, FILES_IN_STATUS);
    return {
      watching: cascade.watching,
      pending: cascade.pending,
      pending_vectors: await backfill.pending(),
      records: await recordCounts(database.sql),
      damaged_files: files,
      problems,
      failures: [...cascade.failures.values()].slice(0, FILES_IN_STATUS),
    };
  },
});

export const cascadeSync = defineOperation({
  summary: "Take in edits by hand now",
  access: "admin",
  input: z.object({
    path: z.string().refine(isPossiblePath, "Value error, no file can have this path").default("").describe(
      "A file or folder in the root. By default, all of it",
    ),
    force: truth.default(false).describe("Read files that look unchanged too"),
  }),
  output: z.object({ files: z.int().describe("How many were read") }),

  async run({ path, force }, { services: { cascade, folders: { root } } }) {
    const target = resolve(root, path);
    if (!isWithin(root, target)) {
      throw new EverkeepError("INVALID_INPUT", `The path is not in ${root}: path`);
    }
    return { files: await cascade.sync(target, force) };
  },
});

export const cascadeRebuild = defineOperation({
  summary: "Drop every index and vector, and make them again from the files",
  access: "admin",
  input: z.object({}),
  output: z.object({ files: z.int() }),

  async run(_input, { services: { cascade, folders, reader, indexes, backfill } }) {
    // Moved aside first, since the embedder may be writing in it.
    const outdated = join(folders.state, `owners.tmp.${randomHex(8)}`);
    await Deno.rename(join(folders.state, "owners"), outdated).catch(absent);
    reader.evictAll();
    await indexes.rebuild();
    await backfill.revisitAll();
    await Deno.remove(outdated, { recursive: true }).catch(absent);
    return { files: await cascade.sync(folders.root, true) };
  },
});

export const cascadeQuiesce = defineOperation({
  summary: "Take in every edit by hand, then follow no more until the next start",
  access: "admin",
  input: z.object({}),
  output: z.object({
    quiesced: z.literal(true),
    drained: z.int(),
    pending_before: z.int(),
    pending_after: z.int(),
    failed_permanent: z.int(),
  }),

  async run(_input, { services: { cascade, database, folders, settings } }) {
    if (!settings.cascade.enabled) throw new EverkeepError("CAPABILITY_UNAVAILABLE", "The cascade is disabled");
    const drained = await cascade.quiesce();
    const { files } = await damageIn(database.sql, folders, 0);
    const left = cascade.failures.size;
    return {
      quiesced: true as const,
      drained,
      pending_before: drained + left,
      pending_after: left,
      failed_permanent: files,
    };
  },
});

export const cascadeBackfill = defineOperation({
  summary: "Queue the clustering of episodes, and the learning of skills from cases, where that was never done",
  access: "admin",
  input: z.object({ clusters: truth.default(false), skills: truth.default(false) }),
  output: z.object({ runs: z.int() }),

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
  const episode = memory.all(episodeKind).find((episode) => isNarrated(episode) && !clusterIdOf(memory, episode.id));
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
