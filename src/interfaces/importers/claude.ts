import { z } from "zod";
import { instant } from "./dates.ts";
import { blocks, branchTo, type Format, type Message, NO_TEXT, OTHER_BRANCH, sessionIdOf, textOf } from "./format.ts";

const messageSchema = z.object({
  uuid: z.string(),
  parent_message_uuid: z.string().nullish(),
  sender: z.string(),
  created_at: instant.catch(null),
  text: z.string().nullish(),
  content: blocks.nullish(),
  attachments: z.array(z.object({ file_name: z.string().nullish(), extracted_content: z.string().nullish() }))
    .nullish(),
});

const conversationSchema = z.object({
  uuid: z.string(),
  created_at: instant.catch(null),
  chat_messages: z.array(z.unknown()),
});

type ExportedMessage = z.output<typeof messageSchema>;

export const claude: Format = {
  recognises: (record) => "chat_messages" in record,

  reader: ({ userId, modifiedAt, tally }) => (record) => {
    const { uuid, created_at, chat_messages } = conversationSchema.parse(record);
    const parsed = chat_messages.map((message) => messageSchema.safeParse(message).data);
    const sound = parsed.filter((message) => message !== undefined);
    for (const message of parsed) if (!message) tally.skip("a message without a sender, or of an unknown shape");
    // With a link missing, following the others would drop all that came before it.
    const branch = sound.length === parsed.length ? newestBranch(sound) : sound;
    tally.skip(OTHER_BRANCH, { count: sound.length - branch.length });

    const messages: Message[] = [];
    let timestamp = created_at ?? modifiedAt;
    for (const message of branch) {
      timestamp = message.created_at ?? timestamp;
      const content = contentOf(message);
      const role = message.sender === "human" ? "user" : "assistant";
      if (content === "") tally.skip(NO_TEXT);
      else messages.push({ message_id: message.uuid, role, content, timestamp });
    }
    return { sessionId: sessionIdOf("claude", uuid, userId), messages };
  },
};

/** Older exports name no parents, and hold one branch in order. */
function newestBranch(messages: ExportedMessage[]): ExportedMessage[] {
  const parents = new Set(messages.map((message) => message.parent_message_uuid));
  if (!messages.some(({ uuid }) => parents.has(uuid))) return messages;
  const byId = new Map(messages.map((message) => [message.uuid, message]));
  const leaves = messages.filter(({ uuid }) => !parents.has(uuid));
  const newest = leaves.sort((a, b) => (a.created_at ?? 0) - (b.created_at ?? 0)).at(-1) ?? messages.at(-1);
  return branchTo(newest, (message) => byId.get(message.parent_message_uuid ?? ""));
}

function contentOf({ content, text, attachments }: ExportedMessage): string {
  // Beside blocks, `text` repeats them with the reasoning and the tool calls mixed in.
  const said = content?.length ? textOf(content) : text ?? "";
  const files = (attachments ?? []).filter((file) => file.extracted_content)
    .map(({ file_name, extracted_content }) => `[Attachment: ${file_name || "unnamed"}]\n${extracted_content}`);
  return [said, ...files].join("\n\n").trim();
}
