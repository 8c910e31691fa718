import {
  defineStrategy,
  episodeKind,
  type EpisodeWritten,
  episodeWritten,
  extractionWanted,
  isNarrated,
  onEvent,
  ownerKey,
  sourcesOf,
  verbatimHeadings,
} from "../src/sdk/strategy.ts";
import { narrate } from "./shared/narrative.ts";
import { stillSay } from "./shared/owner_runs.ts";

export const upgradeEpisode = defineStrategy<EpisodeWritten>({
  name: "upgrade_episode",
  description: "Rewrites a verbatim episode as a narrative, under the same id, once the model answers",
  triggers: [onEvent(episodeWritten), onEvent(extractionWanted)],
  when: ({ verbatim }, { chat }) => chat !== null && verbatim === true,
  maxRetries: 5,
  key: ({ owner, episodeId }) => `upgrade:${ownerKey(owner)}:${episodeId}`,

  async execute(run, context): Promise<void> {
    const { owner, episodeId } = run.payload;
    const memory = await context.reader.open(owner);
    const episode = memory.get(episodeKind, episodeId);
    if (!context.chat || !episode || episode.deprecatedBy || isNarrated(episode)) return;

    const sources = sourcesOf(memory, episode.parentId);
    const times = (sources.length > 0 ? sources : [episode]).map(({ timestamp }) => timestamp);
    const narrative = await narrate(run, context, episode.content, times);
    const plain = verbatimHeadings(sources, episode.content);

    await run.commit("save", owner, async (draft) => {
      if (!await stillSay(draft, episode)) return;
      const current = (await draft.memory()).get(episodeKind, episodeId)!;
      // A title or summary that the user has set stays.
      const heading = (key: "subject" | "summary"): string => (current[key] === plain[key] ? narrative : current)[key];
      await draft.put(episodeKind, {
        ...current,
        ...narrative,
        subject: heading("subject"),
        summary: heading("summary"),
      });
      draft.emit(episodeWritten, { ...run.payload, verbatim: false });
    });
  },
});
