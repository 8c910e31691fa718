import type { BufferedMessage, Message } from "../../memory/message.ts";
import { type Scope, sessionKey as keyOf } from "../../memory/owner.ts";
import type { Sql } from "../sql/database.ts";
import { prepared } from "../sql/prepared.ts";
import type { Tables } from "../sql/tables.ts";
import { EverkeepError } from "../../support/errors.ts";
import { digest } from "../../support/hash.ts";

/** A message on its way in. Its `messageId` is ours, and may still change, unless the caller `named` it. */
export interface IncomingMessage {
  message: BufferedMessage;
  named: boolean;
}

type Identity = Tables["identities"];

const selectByFingerprint = prepared((sql, { session, fingerprint }: Omit<Identity, "message">) =>
  sql.selectFrom("identities").select("message").where("session", "=", session).where("fingerprint", "=", fingerprint)
    .limit(1)
);

const selectByMessage = prepared((sql, { session, message }: Omit<Identity, "fingerprint">) =>
  sql.selectFrom("identities").select("fingerprint").where("session", "=", session).where("message", "=", message)
);

const insertIfNew = prepared((sql, { session, message, fingerprint }: Identity) =>
  sql.insertInto("identities").values({ session, message, fingerprint })
    .onConflict((conflict) => conflict.doNothing()).returning("message")
);

/** A message's row in the catalogue. It holds hashes only. */
export function identityOf(sessionKey: string, messageId: string, fingerprint: string): Identity {
  return { session: digest(sessionKey), message: digest(messageId), fingerprint };
}

/** Records a message that reached markdown by some other way than `add`. */
export async function noteIdentity(sql: Sql, scope: Scope, message: Message): Promise<void> {
  await insertIfNew(
    sql,
    identityOf(keyOf({ ...scope, id: message.sessionId }), message.messageId, message.fingerprint),
  );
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
  const claims = async (identity: Identity): Promise<boolean> => (await insertIfNew(sql, identity)).length > 0;
  for (const { message, named } of incoming) {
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
