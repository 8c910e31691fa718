import { z } from "zod";
import { episodeKind, sessionOfSource } from "../../memory/kinds/mod.ts";
import { sessionKey } from "../../memory/owner.ts";
import { countHolders } from "../../store/cells.ts";
import { oneOwner, ownerId, ownerOf, scopeFields } from "../fields.ts";
import { defineOperation, viewerOf } from "../operation.ts";
import { pageOf, paging } from "../paging.ts";
import { bufferedMessageSchema } from "../view_schemas.ts";
import { bufferedMessageView, Views } from "../views.ts";

const MESSAGES_SHOWN = 10;

export const listOpen = defineOperation({
  summary: "List a user's conversations that are not episodes yet, latest first",
  access: "read",
  showsConversations: true,
  input: z.strictObject({ user_id: ownerId, ...scopeFields, ...paging }),
  output: z.object({
    conversations: z.array(z.object({
      id: z.string().describe("That of its provisional episode"),
      session_id: z.string(),
      shared: z.boolean().describe("Other users are in it"),
      message_count: z.int(),
      messages: z.array(bufferedMessageSchema).describe(`The last ${MESSAGES_SHOWN}. \`provenance\` gives all`),
    })),
    total_count: z.int(),
    count: z.int(),
  }),
  reach: oneOwner,

  async run(input, call) {
    const { reader, database } = call.services;
    const [memory, viewer] = [await reader.open(ownerOf(input)), viewerOf(call)];
    const views = new Views(memory, viewer);
    // A cell stays in the journal until each of its holders has an episode.
    const open = [...memory.bufferedCells.values()].filter(({ id }) => memory.childrenOf(episodeKind, id).length === 0)
      .sort((a, b) => b.messages.at(-1)!.timestamp - a.messages.at(-1)!.timestamp || (a.id < b.id ? -1 : 1));
    const conversations = await Promise.all(
      pageOf(open, input).map(async ({ id, messages }) => ({
        id: views.idOf(episodeKind, { id }),
        session_id: messages[0].sessionId,
        shared: await countHolders(database.sql, sessionKey(sessionOfSource(memory.owner, messages[0])), id) > 1,
        message_count: messages.length,
        messages: messages.slice(-MESSAGES_SHOWN).map((message) => bufferedMessageView(message, memory.owner, viewer)),
      })),
    );
    return { conversations, total_count: open.length, count: conversations.length };
  },
});
