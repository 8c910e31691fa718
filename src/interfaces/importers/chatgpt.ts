import { z } from "zod";
import { instant } from "./dates.ts";
import { branchTo, type Format, type Message, NO_TEXT, OTHER_BRANCH, sessionIdOf } from "./format.ts";

const messageSchema = z.object({
  id: z.string().nullish(),
  author: z.object({ role: z.string() }),
  create_time: instant.catch(null),
  recipient: z.string().nullish(),
  content: z.object({ content_type: z.string(), parts: z.array(z.unknown()).nullish() }).nullish(),
  metadata: z.object({ is_visually_hidden_from_conversation: z.boolean().nullish() }).nullish(),
});

const conversationSchema = z.object({
  id: z.string().nullish(),
  conversation_id: z.string().nullish(),
  create_time: instant.catch(null),
  current_node: z.string().nullish(),
  mapping: z.record(z.string(), z.object({ message: z.unknown().optional(), parent: z.string().nullish() })),
});

const transcriptSchema = z.object({ content_type: z.literal("audio_transcription"), text: z.string() });

/** What the app draws as a citation, a card or a link: its kind, then its arguments. An answer may break off in one. */
const WIDGET = /( ?)\ue200([^\ue200\ue201]*)(?:\ue201|$)/g;
/** Citations as they were written before, and the marks around the words that one supports. */
const OTHER_MARKS = / ?【[\d:]+†[^【】]*】|[\ue200-\ue206]/g;

/** A conversation is a tree, of which the user sees the branch that ends at `current_node`. */
export const chatGpt: Format = {
  recognises: (record) => "mapping" in record,

  reader: ({ userId, modifiedAt, tally }) => (record) => {
    const { id, conversation_id, create_time, current_node, mapping } = conversationSchema.parse(record);
    const nodes = new Map(Object.entries(mapping).map(([key, node]) => [key, { key, ...node }]));
    const leaf = nodes.get(current_node ?? "") ?? [...nodes.values()].at(-1);
    const branch = branchTo(leaf, ({ parent }) => nodes.get(parent ?? "")).filter(({ message }) => message);
    tally.skip(OTHER_BRANCH, { count: [...nodes.values()].filter(({ message }) => message).length - branch.length });

    const messages: Message[] = [];
    let timestamp = create_time ?? modifiedAt;
    for (const node of branch) {
      const { data: message } = messageSchema.safeParse(node.message);
      if (!message) {
        tally.skip("a message without an author, or of an unknown shape");
        continue;
      }
      timestamp = message.create_time ?? timestamp;
      const { role } = message.author;
      const content = (message.content?.parts ?? []).flatMap(wordsOf).join("\n").trim();
      if ((role !== "user" && role !== "assistant") || !isShown(message)) tally.skip("system, tool or hidden");
      else if (content === "") tally.skip(NO_TEXT);
      else messages.push({ message_id: message.id ?? node.key, role, content, timestamp });
    }
    return { sessionId: sessionIdOf("chatgpt", conversation_id ?? id ?? branch[0]?.key ?? "", userId), messages };
  },
};

/** Pointers to pictures and audio have none. */
function wordsOf(part: unknown): string | [] {
  if (typeof part !== "string") return transcriptSchema.safeParse(part).data?.text ?? [];
  return part.replace(WIDGET, (_, space: string, widget: string) => {
    const words = shownBy(widget.split("\ue202"));
    return words ? space + words : "";
  }).replace(OTHER_MARKS, "");
}

/** An entity and a link stand in the sentence, under their names. */
function shownBy([kind, first = "", second = ""]: string[]): string | undefined {
  if (kind === "url") return URL.canParse(second) ? `[${first}](${second})` : first;
  if (!kind.endsWith("entity")) return;
  try {
    return z.string().parse(JSON.parse(first)[1]);
  } catch {
    return;
  }
}

function isShown({ recipient, metadata, content }: z.output<typeof messageSchema>): boolean {
  return (recipient ?? "all") === "all" && !metadata?.is_visually_hidden_from_conversation &&
    ["text", "multimodal_text"].includes(content?.content_type ?? "text");
}
