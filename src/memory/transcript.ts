import { contentHash, type Episode } from "./kinds/episode.ts";
import type { Unsaved } from "./kinds/kind.ts";
import { fullTextOf, isChat, type Message, sendersOf, speakerOf, timeOf } from "./message.ts";
import { opening, withoutRecalledContext } from "./text.ts";
import { formatMinute } from "./time.ts";

/** A cell's chat, each message dated and attributed. A cell of nothing but tool traffic shows that instead. */
export function transcriptOf(messages: readonly Message[], zone: string): string {
  const chat = messages.filter(isChat);
  return (chat.length > 0 ? chat : messages).map((message) => {
    const text = chat.length > 0 ? withoutRecalledContext(message.text) : fullTextOf(message);
    return `[${formatMinute(message.timestamp, zone)}] ${speakerOf(message)}: ${text}`.trimEnd();
  }).join("\n");
}

/** The episode that needs no model: the dated transcript, titled by the user's opening words. */
export function verbatimEpisode(cellId: string, messages: readonly Message[], zone: string): Unsaved<Episode> {
  const content = transcriptOf(messages, zone);
  return {
    sessionId: messages[0].sessionId,
    timestamp: timeOf(messages),
    parentType: "memcell",
    parentId: cellId,
    senderIds: sendersOf(messages),
    verbatim: true,
    writtenHash: contentHash(content),
    language: null,
    tags: [],
    editedAt: null,
    ...verbatimHeadings(messages, content),
    content,
  };
}

export function verbatimHeadings(messages: readonly Message[], content: string): Pick<Episode, "subject" | "summary"> {
  const said = messages.filter(({ role }) => role === "user").map(({ text }) => withoutRecalledContext(text));
  return { subject: opening(said.find((text) => text.trim()) ?? "", 80), summary: plainSummary(content) };
}

/** The summary that needs no model. */
export function plainSummary(content: string): string {
  return opening(content, 200);
}
