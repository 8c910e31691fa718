import type { BufferedMessage, Message } from "../../memory/message.ts";
import { sessionOfSource } from "../../memory/kinds/mod.ts";
import { type Owner, sessionKey as keyOf } from "../../memory/owner.ts";
import type { Sql } from "../sql/database.ts";
import { prepared } from "../sql/prepared.ts";
import type { Tables } from "../sql/tables.ts";
import { inBatches } from "../../support/batches.ts";
import { EverkeepError } from "../../support/errors.ts";
import { digest } from "../../support/hash.ts";

/** A message on its way in. Its `messageId` is ours, and may still change, unless the caller `named` it. */
export interface IncomingMessage {
  message: BufferedMessage;
  named: boolean;
  /** A hash of what it says and no more. Set if it may be part of a history that is sent again. */
  contentHash?: string;
  /** Its time is the caller's, not that of its arrival. */
  dated?: boolean;
}

type Identity = Omit<Tables["identities"], "history_hash">;

const HASHES_PER_QUERY = 500;
/** So few are looked up faster one by one than by building a query for them. */
const FEW_HASHES = 4;
/** How many of the places where the same words were said are tried as the start of a batch. */
const MAX_PLACES = 64;

const selectByFingerprint = prepared((sql, { session, fingerprint }: Omit<Identity, "message">) =>
  sql.selectFrom("identities").select("message").where("session", "=", session).where("fingerprint", "=", fingerprint)
    .limit(1)
);

const selectByMessage = prepared((sql, { session, message }: Omit<Identity, "fingerprint">) =>
  sql.selectFrom("identities").select("fingerprint").where("session", "=", session).where("message", "=", message)
);

const insertIfNew = prepared((sql, { session, message, fingerprint, history_hash }: Tables["identities"]) =>
  sql.insertInto("identities").values({ session, message, fingerprint, history_hash })
    .onConflict((conflict) => conflict.doNothing()).returning("message")
);

const selectHistoryBetween = prepared((sql, { session, from, to }: { session: string; from: string; to: string }) =>
  sql.selectFrom("identities").select("history_hash").distinct().where("session", "=", session)
    .where("history_hash", ">", from).where("history_hash", "<", to).limit(MAX_PLACES)
);

const selectByHistory = prepared((sql, { session, hash }: { session: string; hash: string }) =>
  sql.selectFrom("identities").select("message").where("session", "=", session).where("history_hash", "=", hash).limit(
    1,
  )
);

/** Those of these history hashes that a session's messages have. */
export async function historyHashesAmong(sql: Sql, sessionKey: string, hashes: string[]): Promise<string[]> {
  const session = digest(sessionKey);
  const found: string[] = [];
  for (const some of inBatches(hashes, HASHES_PER_QUERY)) {
    if (some.length <= FEW_HASHES) {
      for (const hash of some) if ((await selectByHistory(sql, { session, hash })).length > 0) found.push(hash);
      continue;
    }
    const rows = await sql.selectFrom("identities").select("history_hash").distinct().where("session", "=", session)
      .where("history_hash", "in", some).execute();
    found.push(...rows.map(({ history_hash }) => history_hash!));
  }
  return found;
}

/** Some of a session's history hashes that begin with these hex digits. */
export async function historyHashesFrom(sql: Sql, sessionKey: string, prefix: string): Promise<string[]> {
  const rows = await selectHistoryBetween(sql, { session: digest(sessionKey), from: prefix, to: `${prefix}g` });
  return rows.map(({ history_hash }) => history_hash!);
}

/** A message's row in the catalogue. It holds hashes only. */
export function identityOf(sessionKey: string, messageId: string, fingerprint: string): Identity {
  return { session: digest(sessionKey), message: digest(messageId), fingerprint };
}

/** Records a message that reached markdown by some other way than `add`. */
export async function noteIdentity(sql: Sql, holder: Owner, message: Message): Promise<void> {
  const identity = identityOf(keyOf(sessionOfSource(holder, message)), message.messageId, message.fingerprint);
  await insertIfNew(sql, { ...identity, history_hash: message.historyHash ?? null });
}

export async function hasSeen(sql: Sql, sessionKey: string, fingerprint: string): Promise<boolean> {
  return (await selectByFingerprint(sql, identityOf(sessionKey, "", fingerprint))).length > 0;
}

/** Records the messages that the session has not seen and returns them. A resend is left out. */
export async function admit(
  sql: Sql,
  sessionKey: string,
  incoming: readonly IncomingMessage[],
): Promise<BufferedMessage[]> {
  const admitted: BufferedMessage[] = [];
  for (const { message, named } of incoming) {
    const claims = async (identity: Identity): Promise<boolean> =>
      (await insertIfNew(sql, { ...identity, history_hash: message.historyHash ?? null })).length > 0;
    const identity = identityOf(sessionKey, message.messageId, message.fingerprint);
    if (!named && (await selectByFingerprint(sql, identity)).length > 0) continue;
    if (await claims(identity)) {
      admitted.push(message);
    } else if (!named) {
      // Another message had this timestamp and position. The fingerprint is new, so it makes the id unique.
      const messageId = `${message.messageId}_${message.fingerprint.slice(0, 12)}`;
      await claims(identityOf(sessionKey, messageId, message.fingerprint));
      admitted.push({ ...message, messageId });
    } else if (![message.fingerprint, ""].includes((await selectByMessage(sql, identity))[0].fingerprint)) {
      throw new EverkeepError(
        "CONFLICT",
        `The session already has another message with message_id '${message.messageId}'`,
      );
    }
  }
  return admitted;
}
