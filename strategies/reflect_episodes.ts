import {
  type Cluster,
  clustersOf,
  type Context,
  defineStrategy,
  type Draft,
  type Episode,
  episodeKind,
  episodeWritten,
  estimateTokens,
  factKind,
  factsOf,
  formatDate,
  isForgotten,
  isNarrated,
  membership,
  onCron,
  type Owner,
  type OwnerMemory,
  receiptKind,
} from "../src/sdk/strategy.ts";
import { askInParts, isUnanswerable, numbered } from "./shared/asking.ts";
import { type Narrative, narrativeOf, storySchema } from "./shared/narrative.ts";
import { stillSay } from "./shared/owner_runs.ts";

/** Episodes of one cluster that are to become one. */
interface Merge {
  owner: Owner;
  clusterId: string;
  episodeIds: string[];
  tokens: number;
  /** The time of its newest episode, since when it could have been made. */
  dueSince: number;
}

export const reflectEpisodes = defineStrategy({
  name: "reflect_episodes",
  description: "Merges users' episodes on one subject into narratives, within a budget for each run",
  triggers: [onCron("0 2 * * 1")],
  enabled: false,
  maxRetries: 1,
  key: () => "reflection",
  // The budget bounds it, and each model call has its own limit.
  timeoutMs: 0,

  async execute(run, context): Promise<void> {
    if (!context.chat) return;
    const failures: Error[] = [];
    // As a step, so that later attempts do not get a budget each.
    for (const { owner, clusterId, episodeIds } of await run.step("plan", () => plan(context))) {
      const memory = await context.reader.open(owner);
      const members = episodeIds.flatMap((id) => memory.get(episodeKind, id) ?? [])
        .filter((episode) => isMergeable(memory, episode));
      if (members.length < 2) continue;
      const cluster = { id: clusterId, members };
      try {
        const narrative = await narrateMerge(context, cluster, run.signal);
        await run.commit(
          `merge ${clusterId} from ${episodeIds[0]}`,
          owner,
          (draft) => merge(draft, cluster, narrative),
        );
      } catch (error) {
        if (!isUnanswerable(error)) throw error;
        failures.push(error);
      }
    }
    if (failures.length > 0) throw failures[0];
  },
});

/** The merges that fit the budget. Those that have waited longest go first, so that every user's turn comes. */
async function plan({ reader, settings }: Context): Promise<Merge[]> {
  const { max_tokens, max_merges } = settings.reflection;
  const possible: Merge[] = [];
  for (const owner of await reader.users()) {
    const memory = await reader.open(owner);
    for (const cluster of clustersOf(memory, episodeKind)) {
      possible.push(...mergesIn(memory, cluster, Math.min(settings.llm.max_input_tokens, max_tokens)));
    }
  }
  let left = max_tokens;
  return possible.sort((a, b) => a.dueSince - b.dueSince).slice(0, max_merges)
    .filter(({ tokens }) => (left -= tokens) >= 0);
}

/** Runs of neighbours that fit one call. So a merge that has grown to fill one is never read again. */
function mergesIn(memory: OwnerMemory, { id, members }: Cluster<Episode>, limit: number): Merge[] {
  const merges: Merge[] = [];
  for (const episode of members.filter((episode) => isMergeable(memory, episode))) {
    const tokens = estimateTokens(`00. (0000-00-00) ${episode.content}`);
    if ((merges.at(-1)?.tokens ?? Infinity) + tokens > limit) {
      merges.push({ owner: memory.owner, clusterId: id, episodeIds: [], tokens: 0, dueSince: 0 });
    }
    const last = merges.at(-1)!;
    last.episodeIds.push(episode.id);
    last.tokens += tokens;
    last.dueSince = episode.timestamp;
  }
  return merges.filter(({ episodeIds }) => episodeIds.length > 1);
}

/** A merge would tell again what the user asked to have forgotten. */
function isMergeable(memory: OwnerMemory, episode: Episode): boolean {
  return isNarrated(episode) && !isForgotten(memory, episode.id);
}

async function narrateMerge(context: Context, { members }: Cluster<Episode>, signal: AbortSignal): Promise<Narrative> {
  const zone = context.settings.memory.timezone;
  // The run belongs to no owner, so erasure would not find a saved answer. A crash repeats one call instead.
  const unsaved = { payload: {}, signal, step: async <T>(_name: string, work: () => Promise<T> | T) => await work() };
  return narrativeOf(
    await askInParts(unsaved, context, {
      name: "reflection",
      schema: storySchema,
      slot: "episode_reflect",
      placeholder: "episodes",
      data: numbered(members.map(({ timestamp, content }) => `(${formatDate(timestamp, zone)}) ${content}`)),
    }),
  );
}

/** The merge takes their place in the cluster. Those that it replaces stay on disk, deprecated. */
async function merge(draft: Draft, { id, members }: Cluster<Episode>, narrative: Narrative): Promise<void> {
  const memory = await draft.memory();
  if (!await stillSay(draft, ...members) || members.some(({ id }) => isForgotten(memory, id))) return;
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
