import {
  cellClosed,
  ChatError,
  defineStrategy,
  episodeKind,
  episodeWritten,
  onEvent,
  type Owner,
  ownerKey,
  sessionKey,
  sourceKind,
  transcriptOf,
  verbatimEpisode,
} from "../src/sdk/strategy.ts";
import { narrate } from "./shared/narrative.ts";

const COMMITS_AT_ONCE = 16;

export const extractEpisode = defineStrategy({
  name: "extract_episode",
  description: "Gives each owner of a closed cell its source messages and, if they are a user, its episode",
  triggers: [onEvent(cellClosed)],
  awaited: true,
  // The messages are acknowledged, so this never gives up.
  maxRetries: Infinity,
  key: ({ session }) => `episodes:${sessionKey(session)}`,

  async execute(run, context): Promise<void> {
    const { reader, chat, settings: { memory: { timezone } } } = context;
    const { cellId, owners, prompts } = run.payload;
    const closed = await reader.cellMessages(cellId);
    if (closed.length === 0) return;

    const times = closed.map(({ timestamp }) => timestamp);
    // The episode never depends on the model: without an answer it is the transcript, and is upgraded later.
    const narrative = chat && owners.some(({ track }) => track === "user")
      ? await narrate(run, context, transcriptOf(closed, timezone), times, { urgent: true }).catch(unlessChatError)
      : null;

    const saveFor = (owner: Owner): Promise<void> =>
      run.commit(`save ${ownerKey(owner)}`, owner, async (draft) => {
        // An erasure may have taken the cell from this owner meanwhile, or messages from the cell.
        const messages = await reader.cellMessages(cellId, owner);
        for (const { items: _, ...message } of messages) await draft.add(sourceKind, { ...message, parentId: cellId });
        if (owner.track !== "user" || messages.length === 0) return;
        const narrated = messages.length === closed.length ? narrative : null;
        const { id, verbatim } = await draft.add(episodeKind, {
          ...verbatimEpisode(cellId, messages, timezone),
          ...narrated,
        });
        draft.emit(episodeWritten, { owner, episodeId: id, verbatim, prompts });
      });
    // Side by side, the commits of a group's members share their syncs.
    for (let at = 0; at < owners.length; at += COMMITS_AT_ONCE) {
      const commits = owners.slice(at, at + COMMITS_AT_ONCE).map(saveFor);
      await Promise.allSettled(commits);
      await Promise.all(commits);
    }
    await run.releaseCell("release the cell", cellId, owners);
  },
});

function unlessChatError(error: unknown): null {
  if (error instanceof ChatError) return null;
  throw error;
}
