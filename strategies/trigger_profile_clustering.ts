import {
  type Cluster,
  clusterIdOf,
  clustersOf,
  DAY_MS,
  defineStrategy,
  type Episode,
  episodeKind,
  type EpisodeWritten,
  isNarrated,
  membership,
  newClusterId,
  type Receipt,
  receiptKind,
  type Unsaved,
} from "../src/sdk/strategy.ts";
import { byCloseness, idsInMeans } from "./shared/closeness.ts";
import { ON_EPISODE_NARRATED, perOwner } from "./shared/owner_runs.ts";

const MAX_CANDIDATES = 100;

export const triggerProfileClustering = defineStrategy<EpisodeWritten>({
  name: "trigger_profile_clustering",
  description: "Groups a user's episodes by subject, for reflection",
  ...ON_EPISODE_NARRATED,
  key: perOwner("clusters"),
  // Each run places every episode that has no cluster, which also catches up after a time without vectors.
  coalesce: true,
  delayMs: 1000,

  async execute(run, { reader, settings }): Promise<void> {
    const { owner } = run.payload;
    const { threshold, time_window_days } = settings.clustering;
    const memory = await reader.open(owner);
    const clusters = clustersOf(memory, episodeKind);
    const unplaced = memory.all(episodeKind).filter((episode) =>
      isNarrated(episode) && !clusterIdOf(memory, episode.id)
    );
    if (unplaced.length === 0) return;
    const vectors = await reader.vectors(owner, {
      kind: "episode",
      awaited: unplaced.map(({ id }) => id),
      others: idsInMeans(clusters),
    });

    const memberships: Unsaved<Receipt>[] = [];
    for (const episode of unplaced.filter(({ id }) => vectors.has(id)).sort((a, b) => a.timestamp - b.timestamp)) {
      const recent = clusters.filter(({ members }) =>
        Math.abs(episode.timestamp - members.at(-1)!.timestamp) <= time_window_days * DAY_MS
      );
      const [closest] = byCloseness(recent.slice(0, MAX_CANDIDATES), episode.id, vectors);
      const cluster: Cluster<Episode> = closest?.cosine >= threshold ? closest : { id: newClusterId(), members: [] };
      if (cluster !== closest) clusters.unshift(cluster);
      cluster.members.push(episode);
      memberships.push(membership(episode, cluster.id));
    }

    await run.commit("save", owner, async (draft) => {
      const now = await draft.memory();
      for (const receipt of memberships) {
        if (now.get(episodeKind, receipt.parentId)) await draft.add(receiptKind, receipt);
      }
    });
  },
});
