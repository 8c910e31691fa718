import {
  cellClosed,
  defineStrategy,
  dropCell,
  episodeKind,
  episodeWritten,
  messagesIn,
  onEvent,
  ownerKey,
  scopeKey,
  sessionKey,
  sourceKind,
  verbatimEpisode,
} from "../src/strategy_api.ts";

/** Gives each owner of a closed cell its source messages and, if they are a user, its episode. */
export const extractEpisode = defineStrategy({
  name: "extract_episode",
  triggers: [onEvent(cellClosed)],
  awaited: true,
  // The messages are acknowledged, so this never gives up.
  maxRetries: Infinity,
  key: ({ session }) => `episodes:${sessionKey(session)}`,
  labels: ({ session }) => ({ scope: scopeKey(session), session: sessionKey(session) }),

  async execute(run, { database, writer, settings }) {
    const { cellId, owners } = run.payload;
    const messages = await messagesIn(database.sql, cellId);
    if (messages.length === 0) return;
    const episode = verbatimEpisode(cellId, messages, settings.memory.timezone);

    for (const owner of owners) {
      await writer.commit(owner, async (draft) => {
        for (const { items: _, ...message } of messages) await draft.add(sourceKind, { ...message, parentId: cellId });
        if (owner.track !== "user") return;
        const { id } = await draft.add(episodeKind, episode);
        draft.emit(episodeWritten, { owner, episodeId: id });
      }, run.once(`save ${ownerKey(owner)}`));
    }
    await run.transaction("release the cell", (tx) => dropCell(tx.sql, cellId, owners.map(ownerKey)));
  },
});
