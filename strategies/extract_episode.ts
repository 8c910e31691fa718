import {
  cellClosed,
  ChatError,
  defineStrategy,
  dropCell,
  episodeKind,
  episodeWritten,
  messagesHeldBy,
  messagesIn,
  onEvent,
  type Owner,
  ownerKey,
  scopeKey,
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
  labels: ({ session }) => ({ scope: scopeKey(session), session: sessionKey(session) }),

  async execute(run, services): Promise<void> {
    const { database: { sql }, chat, settings: { memory: { timezone } } } = services;
    const { cellId, owners, prompts } = run.payload;
    const closed = await messagesIn(sql, cellId);
    if (closed.length === 0) return;

    const times = closed.map(({ timestamp }) => timestamp);
    // The episode never depends on the model: without an answer it is the transcript, and is upgraded later.
    const narrative = chat && owners.some(({ track }) => track === "user")
      ? await narrate(run, services, transcriptOf(closed, timezone), times).catch(unlessChatError)
      : null;

    const saveFor = (owner: Owner): Promise<void> =>
      run.commit(`save ${ownerKey(owner)}`, owner, async (draft) => {
        // An erasure may have taken the cell from this owner meanwhile, or messages from the cell.
        const messages = await messagesHeldBy(sql, ownerKey(owner), cellId);
        for (const { items: _, ...message } of messages) await draft.add(sourceKind, { ...message, parentId: cellId });
        if (owner.track !== "user" || messages.length === 0) return;
        const told = messages.length === closed.length ? narrative : null;
        const { id, verbatim } = await draft.add(episodeKind, {
          ...verbatimEpisode(cellId, messages, timezone),
          ...told,
        });
        draft.emit(episodeWritten, { owner, episodeId: id, verbatim, prompts });
      });
    // Side by side, the commits of a group's members share their syncs.
    for (let at = 0; at < owners.length; at += COMMITS_AT_ONCE) {
      const commits = owners.slice(at, at + COMMITS_AT_ONCE).map(saveFor);
      await Promise.allSettled(commits);
      await Promise.all(commits);
    }
    await run.transaction("release the cell", (tx) => dropCell(tx.sql, cellId, owners.map(ownerKey)));
  },
});

function unlessChatError(error: unknown): null {
  if (error instanceof ChatError) return null;
  throw error;
}
