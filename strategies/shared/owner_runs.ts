import {
  type Conditions,
  contentHash,
  type Draft,
  type Episode,
  episodeCorrected,
  episodeKind,
  type EpisodeWritten,
  episodeWritten,
  EverkeepError,
  extractionWanted,
  onEvent,
  type Owner,
  ownerKey,
  type Run,
} from "../../src/sdk/strategy.ts";

/** Runs in one queue go one at a time for each owner. */
export function perOwner(queue: string): (payload: { owner: Owner }) => string {
  return ({ owner }) => `${queue}:${ownerKey(owner)}`;
}

/** What the strategies that draw on an episode share. They start once it is narrated, and again if that is regenerated. */
export const ON_EPISODE_NARRATED = {
  triggers: [episodeWritten, episodeCorrected, extractionWanted].map((event) => onEvent<EpisodeWritten>(event)),
  when: ({ verbatim }: EpisodeWritten, { chat }: Conditions): boolean => chat !== null && !verbatim,
};

/** Whether the episodes still say what they said when they were read. Their tags and titles may have changed. */
export async function stillSay(draft: Draft, ...episodes: Episode[]): Promise<boolean> {
  const memory = await draft.memory();
  return episodes.every(({ id, content, deprecatedBy }) => {
    const now = memory.get(episodeKind, id);
    return now?.deprecatedBy === deprecatedBy && contentHash(now.content) === contentHash(content);
  });
}

/** Makes a run start over at once, without spending a retry. */
export function changedMeanwhile(): EverkeepError {
  return new EverkeepError("CONFLICT", "What the model read was changed meanwhile", { retryAfterMs: 1 });
}

/** Says why a run made nothing, or less than it might, as a step in its record. The reason must hold no user's text. */
export async function skip(run: Pick<Run<unknown>, "step">, reason: string): Promise<void> {
  await run.step(`skipped: ${reason}`, () => null);
}
