// Erasing or rewording one message, or a part of it. Either way the earlier words are erased.

import { z } from "zod";
import { sourceKind } from "../../memory/kinds/mod.ts";
import { ownerKey, sessionKey } from "../../memory/owner.ts";
import { maskerFor } from "../../memory/secrets.ts";
import { withQuoteReplaced } from "../../memory/sentences.ts";
import { cellsInSession, messagesIn } from "../../store/cells.ts";
import { EverkeepError } from "../../support/errors.ts";
import { digest, randomHex } from "../../support/hash.ts";
import { MAX_MESSAGE_CHARACTERS } from "../adding/content.ts";
import { survey } from "../erasure/survey.ts";
import { isInSession, type Target } from "../erasure/target.ts";
import { ownerFields, ownerOrScope, scopeFields, sessionId } from "../fields.ts";
import { type Call, defineOperation } from "../operation.ts";
import {
  AT_MOST_ONE_OWNER,
  dry_run,
  type Erased,
  erasedSchema,
  eraseFor,
  hasAtMostOneOwner,
  sessionMeant,
} from "./delete.ts";
import { wording } from "./fields.ts";

const messageSchema = z.strictObject({
  ...scopeFields,
  ...ownerFields,
  session_id: sessionId,
  message_id: z.string().min(1).max(512),
  quote: wording.max(MAX_MESSAGE_CHARACTERS).nullish().describe("Only this part of it. 409 if it does not say that"),
  dry_run,
});

type MessageRequest = z.output<typeof messageSchema>;
type MessageTarget = Extract<Target, { what: "message" }>;

export const deleteMessage = defineOperation({
  summary: "Erase one message or a part of it: every copy, or one owner's. Its episode is made again without it",
  access: "write",
  input: messageSchema.refine(hasAtMostOneOwner, AT_MOST_ONE_OWNER),
  output: erasedSchema,
  reach: ownerOrScope,

  async run(input, call) {
    if (input.quote) return await reword(call, input, "");
    const target = await targetOf(call, input);
    return await eraseFor(call, [target], target.session, input.dry_run);
  },
});

export const updateMessage = defineOperation({
  summary: "Replace a message's text or a part of it: in every copy, or in one owner's. The earlier words are erased",
  access: "write",
  input: messageSchema.extend({ content: wording.max(MAX_MESSAGE_CHARACTERS) })
    .refine(hasAtMostOneOwner, AT_MOST_ONE_OWNER),
  output: erasedSchema,
  reach: ownerOrScope,
  run: (input, call) => reword(call, input, maskerFor(call.services.settings.memory)(input.content)),
});

async function reword(call: Call, request: MessageRequest, replacement: string): Promise<Erased> {
  const { quote, message_id, dry_run } = request;
  const target = await targetOf(call, request);
  const texts = await textsOf(call, target);
  if (texts.length === 0) throw new EverkeepError("NOT_FOUND", `The session has no message '${message_id}'`);
  const wordings = texts.flatMap((text) => {
    const reworded = quote ? withQuoteReplaced(text, quote, replacement) : replacement;
    return reworded === null ? [] : [[text, reworded]];
  });
  if (wordings.length === 0) throw new EverkeepError("CONFLICT", "The message does not say that; read it again: quote");

  const byDigest = Object.fromEntries(wordings.map(([text, reworded]) => [digest(text), reworded]));
  const erased = await eraseFor(call, [{ ...target, wordings: byDigest }], target.session, dry_run);
  // Another edit may have come between the reading and the erasure, which then finds nothing to change.
  const wasOvertaken = erased.counts.messages === 0 &&
    (await textsOf(call, target)).some((now) => !texts.includes(now));
  if (wasOvertaken) return await reword({ ...call, requestId: randomHex() }, request, replacement);
  return quote && erased.counts.messages > 0 ? { ...erased, removed: [quote.trim()] } : erased;
}

/** A group has one buffer, so until it is flushed nobody has a copy of their own to change. */
async function targetOf(call: Call, request: MessageRequest): Promise<MessageTarget> {
  const { database: { sql }, cascade } = call.services;
  const [{ session, owner }, messageId] = [await sessionMeant(call, request), request.message_id];
  await cascade.ready;
  for (const [cell, holders] of owner ? await cellsInSession(sql, sessionKey(session)) : []) {
    if (holders.length === 1 || !holders.includes(ownerKey(owner!))) continue;
    if (!(await messagesIn(sql, cell)).some((message) => message.messageId === messageId)) continue;
    throw new EverkeepError("CONFLICT", "The message is in a group's buffer; flush the session, or name no owner");
  }
  return { what: "message", session, owner, messageId };
}

/** Its holders' copies differ once one of them has changed theirs. */
async function textsOf({ services: { database, reader } }: Call, target: MessageTarget): Promise<string[]> {
  const texts = new Set<string>();
  for (const holder of (await survey(database.sql, target)).holders) {
    const memory = await reader.openChecked(holder);
    const buffered = [...memory.bufferedCells.values()].flatMap(({ messages }) => messages);
    for (const message of [...memory.all(sourceKind), ...buffered]) {
      if (isInSession(target, message) && message.messageId === target.messageId) texts.add(message.text);
    }
  }
  return [...texts];
}
