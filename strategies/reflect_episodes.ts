import {
  allUsers,
  type Cluster,
  clustersOf,
  defineStrategy,
  type Draft,
  type Episode,
  episodeKind,
  episodeWritten,
  factKind,
  factsOf,
  formatDate,
  isTold,
  membership,
  onCron,
  receiptKind,
  type Services,
} from "../src/sdk/strategy.ts";
import { askInParts, isUnanswerable, numbered } from "./shared/asking.ts";
import { type Narrative, narrativeOf, storySchema } from "./shared/narrative.ts";
import { stillSay } from "./shared/owner_runs.ts";

const CLUSTERS_PER_OWNER = 10;

export const reflectEpisodes = defineStrategy({
  name: "reflect_episodes",
  description: "Merges each user's largest clusters of episodes into one narrative each",
  triggers: [onCron("0 2 * * 1")],
  enabled: false,
  maxRetries: 1,
  key: () => "reflection",
  // It visits every user. Each model call has its own limit.
  timeoutMs: 0,

  async execute(run, services): Promise<void> {
    if (!services.chat) return;
    const failures: Error[] = [];
    for (const owner of await allUsers(services.database.sql)) {
      const largest = clustersOf(await services.reader.open(owner), episodeKind)
        .map(({ id, members }) => ({ id, members: members.filter(isTold) }))
        .filter(({ members }) => members.length > 1)
        .sort((a, b) => b.members.length - a.members.length).slice(0, CLUSTERS_PER_OWNER);
      for (const cluster of largest) {
        try {
          const narrative = await retell(services, cluster, run.signal);
          await run.commit(`merge ${cluster.id}`, owner, (draft) => merge(draft, cluster, narrative));
        } catch (error) {
          if (!isUnanswerable(error)) throw error;
          failures.push(error);
        }
      }
    }
    if (failures.length > 0) throw failures[0];
  },
});

async function retell(services: Services, { members }: Cluster<Episode>, signal: AbortSignal): Promise<Narrative> {
  const zone = services.settings.memory.timezone;
  // The run belongs to no owner, so erasure would not find a saved answer. A crash repeats one call instead.
  const unsaved = { payload: {}, signal, step: async <T>(_name: string, work: () => Promise<T> | T) => await work() };
  return narrativeOf(
    await askInParts(unsaved, services, {
      name: "reflection",
      schema: storySchema,
      slot: "episode_reflect",
      placeholder: "episodes",
      data: numbered(members.map(({ timestamp, content }) => `(${formatDate(timestamp, zone)}) ${content}`)),
    }),
  );
}

/** The merge becomes the cluster's only member. Those that it replaces stay on disk, deprecated. */
async function merge(draft: Draft, { id, members }: Cluster<Episode>, narrative: Narrative): Promise<void> {
  if (!await stillSay(draft, ...members)) return;
  const memory = await draft.memory();
  const replaced = members.map((member) => memory.get(episodeKind, member.id)!);
  const merged = await draft.add(episodeKind, {
    ...narrative,
    summary: "",
    sessionId: null,
    timestamp: members.at(-1)!.timestamp,
    parentType: "cluster",
    parentId: id,
    senderIds: [],
    tags: [...new Set(replaced.flatMap(({ tags }) => tags))],
    editedAt: null,
  });
  for (const episode of replaced) {
    await draft.put(episodeKind, { ...episode, deprecatedBy: merged.id });
    for (const fact of factsOf(memory, episode)) await draft.put(factKind, { ...fact, deprecatedBy: merged.id });
  }
  await draft.add(receiptKind, membership(merged, id));
  draft.emit(episodeWritten, { owner: draft.owner, episodeId: merged.id });
}
