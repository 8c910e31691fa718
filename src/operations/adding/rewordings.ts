// Many apps put retrieved text into the user's latest turn, and send that turn without it ever after. No hash can tell
// that from an edit, so the stored text is looked at.

import { sourceKind } from "../../memory/kinds/mod.ts";
import type { Message } from "../../memory/message.ts";
import { ownerIn, type Session } from "../../memory/owner.ts";
import { CONTENT_DIGITS, type IncomingMessage } from "../../store/catalogue/identities.ts";
import { forEachPaced } from "../../support/pacing.ts";
import type { Services } from "../services.ts";

/** The content hashes of a history's earlier user turns that the session has inside longer ones, with the same answer. */
export async function rewordedAmong(
  { sessions, reader }: Services,
  session: Session,
  batch: readonly IncomingMessage[],
): Promise<string[]> {
  const lastTurn = batch.findLastIndex(({ message }) => message.role === "user");
  const earlier = batch.slice(0, Math.max(lastTurn, 0))
    .filter(({ message, contentHash, dated }) => message.role === "user" && message.text && contentHash && !dated);
  if (earlier.length === 0 || !session.userId) return [];
  const unseen = new Set((await sessions.unseen(session, batch, false)).map(({ message }) => message.fingerprint));
  const suspects = earlier.filter(({ message }) => unseen.has(message.fingerprint));
  if (suspects.length === 0) return [];

  const memory = await reader.open(ownerIn(session, "user", session.userId));
  const stored = [...memory.all(sourceKind), ...[...memory.bufferedCells.values()].flatMap(({ messages }) => messages)]
    .filter(({ sessionId, ownSession }) => ownSession && sessionId === session.id);
  const turns = turnsByAnswer(stored);
  const reworded: string[] = [];
  await forEachPaced(suspects, (suspect) => {
    const [text, answer] = [suspect.message.text.trim(), batch[batch.indexOf(suspect) + 1].contentHash];
    const candidates = [...turns.get(answer) ?? [], ...turns.get(null) ?? []];
    if (candidates.some((turn) => turn !== text && turn.includes(text))) reworded.push(suspect.contentHash!);
  });
  return reworded;
}

/** Users' texts by the content hash of each answer to them. The one that still awaits its answer is under null. */
function turnsByAnswer(messages: readonly Message[]): Map<string | null | undefined, string[]> {
  const turns = new Map<string | null, string[]>();
  let turn = "";
  for (const { role, text, historyHash } of messages) {
    if (role === "user") turn = text.trim();
    else if (historyHash) turns.getOrInsert(historyHash.slice(0, CONTENT_DIGITS), []).push(turn);
  }
  return messages.at(-1)?.role === "user" ? turns.set(null, [turn]) : turns;
}
