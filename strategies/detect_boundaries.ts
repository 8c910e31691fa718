import { z } from "zod";
import {
  cellGrew,
  defineStrategy,
  estimateTokens,
  formatTime,
  isChat,
  onEvent,
  opening,
  sessionKey,
  speakerOf,
  withoutRecalledContext,
} from "../src/sdk/strategy.ts";
import { askInParts, picked } from "./shared/asking.ts";

/** The opening of a long message shows its subject. */
const MAX_SHOWN_LENGTH = 1000;

export const detectBoundaries = defineStrategy({
  name: "detect_boundaries",
  description: 'Asks the chat model where to cut an open cell, when [boundary_detection] detector is "model"',
  triggers: [onEvent(cellGrew)],
  when: (_, { chat, settings }) => chat !== null && settings.boundary_detection.detector === "model",
  key: ({ session }) => `boundaries:${sessionKey(session)}`,
  coalesce: true,

  async execute(run, context): Promise<void> {
    const { session } = run.payload;
    const said = (await context.reader.openCell(session))?.messages.filter(isChat) ?? [];
    if (!context.chat || said.length < 2) return;

    const data = said.map((message, at) => {
      const time = formatTime(message.timestamp, "UTC").slice(0, 19).replace("T", " ");
      const text = opening(withoutRecalledContext(message.text), MAX_SHOWN_LENGTH);
      return `[${at + 1}] [${time}] ${speakerOf(message)}: ${text}`;
    }).join("\n");
    const answers = await askInParts(run, context, {
      name: "boundaries",
      schema: z.object({ boundaries: z.array(z.int()) }),
      slot: "boundary_detection",
      placeholder: "messages",
      values: { token_count: String(estimateTokens(data)) },
      data,
    });

    // A cut after message n is one before the next, so tool traffic stays with the message that it follows.
    for (const first of picked(said.slice(1), answers.flatMap(({ boundaries }) => boundaries))) {
      const cell = await context.reader.openCell(session);
      if (!cell) return;
      const count = cell.messages.findIndex(({ messageId }) => messageId === first.messageId);
      await run.cutCell(`cut ${cell.id} at ${count}`, session, cell.id, count);
    }
  },
});
