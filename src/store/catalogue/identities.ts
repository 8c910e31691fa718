import { sessionOfSource } from "../../memory/kinds/mod.ts";
import type { BufferedMessage, Message } from "../../memory/message.ts";
import { type Owner, sessionKey as keyOf } from "../../memory/owner.ts";
import { EverkeepError } from "../../support/errors.ts";
import { digest } from "../../support/hash.ts";
import type { Sql } from "../sql/database.ts";
import { prepared, preparedForMany } from "../sql/prepared.ts";
import type { Tables } from "../sql/tables.ts";

/** A history hash begins with this much of a hash of its own message. */
export const CONTENT_DIGITS = 10;

/** A message on its way in. Its `messageId` is ours, and may still change, unless the caller `named` it. */
export interface IncomingMessage {
  message: BufferedMessage;
  named: boolean;
  /** A hash of what it says and no more. Set if it may be part of a history that is sent again. */
  contentHash?: string;
  /** Its time is the caller's, not that of its arrival. */
  dated?: boolean;
}

type Identity = Tables["identities"];

/** How many of the places where the same words were said are tried as the start of a batch. */
const MAX_PLACES = 64;

const insertAll = preparedForMany((sql, rows: Identity[]) =>
  sql.insertInto("identities")
    .values(
      rows.map(({ session, message, fingerprint, history_hash }) => ({ session, message, fingerprint, history_hash })),
    )
    .onConflict((conflict) => conflict.doNothing())
);

/** The rows of one session that have the id or the fingerprint of any of these. */
const selectAlike = preparedForMany((sql, rows: Omit<Identity, "history_hash">[]) => {
  const [byId, byFingerprint] = (["message", "fingerprint"] as const).map((column) =>
    sql.selectFrom("identities").select(["message", "fingerprint"]).where("session", "=", rows[0].session)
      .where(column, "in", rows.map((row) => row[column]))
  );
  return byId.unionAll(byFingerprint);
});

const selectByHistory = preparedForMany((sql, wanted: { session: string; hash: string }[]) =>
  sql.selectFrom("identities").select("history_hash").distinct().where("session", "=", wanted[0].session)
    .where("history_hash", "in", wanted.map(({ hash }) => hash))
);

const selectHistoryBetween = prepared((sql, { session, from, to }: { session: string; from: string; to: string }) =>
  sql.selectFrom("identities").select("history_hash").distinct().where("session", "=", session)
    .where("history_hash", ">", from).where("history_hash", "<", to).limit(({ lit }) => lit(MAX_PLACES))
);

/** The messages that one session has seen. Its rows hold hashes only. */
export class Identities {
  /** The hash under which its rows, and its tombstones, are kept. */
  readonly session: string;

  constructor(private readonly sql: Sql, sessionKey: string) {
    this.session = digest(sessionKey);
  }

  /** Those of these history hashes that its messages have. */
  async historyAmong(hashes: string[]): Promise<string[]> {
    const rows = await selectByHistory(this.sql, hashes.map((hash) => ({ session: this.session, hash })));
    return rows.map(({ history_hash }) => history_hash!);
  }

  /** Some of its history hashes that begin with these hex digits. */
  async historyFrom(prefix: string): Promise<string[]> {
    const rows = await selectHistoryBetween(this.sql, { session: this.session, from: prefix, to: `${prefix}g` });
    return rows.map(({ history_hash }) => history_hash!);
  }

  /** Records the messages that it has not seen and returns them. A resend is left out. The session must be locked. */
  async admit(incoming: readonly IncomingMessage[]): Promise<BufferedMessage[]> {
    const rows = incoming.map(({ message }) => rowOf(this.session, message));
    const alike = await selectAlike(this.sql, rows);
    const fingerprintsById = new Map(alike.map(({ message, fingerprint }) => [message, fingerprint]));
    const fingerprints = new Set(fingerprintsById.values());
    const admitted: BufferedMessage[] = [];
    const added: Identity[] = [];
    for (let [at, { message, named }] of incoming.entries()) {
      let row = rows[at];
      const taken = fingerprintsById.get(row.message);
      // A message carried over from EverOS may have no fingerprint.
      if (named ? taken === row.fingerprint || taken === "" : fingerprints.has(row.fingerprint)) continue;
      if (taken !== undefined) {
        if (named) {
          throw new EverkeepError(
            "CONFLICT",
            `The session already has another message with message_id '${message.messageId}'`,
          );
        }
        // Another message had this timestamp and position. The fingerprint is new, so it makes the id unique.
        message = { ...message, messageId: `${message.messageId}_${message.fingerprint.slice(0, 12)}` };
        row = rowOf(this.session, message);
      }
      fingerprintsById.set(row.message, row.fingerprint);
      fingerprints.add(row.fingerprint);
      admitted.push(message);
      added.push(row);
    }
    await insertAll(this.sql, added);
    return admitted;
  }
}

/** Records a message that reached markdown by some other way than `add`. */
export async function noteIdentity(sql: Sql, holder: Owner, message: Message): Promise<void> {
  await insertAll(sql, [rowOf(digest(keyOf(sessionOfSource(holder, message))), message)]);
}

export async function hasSeen(sql: Sql, sessionKey: string, fingerprint: string): Promise<boolean> {
  return (await selectAlike(sql, [{ session: digest(sessionKey), message: "", fingerprint }])).length > 0;
}

/** What stands for a message's id in its row. */
export function idHashOf({ messageId }: Message): string {
  return digest(messageId);
}

function rowOf(session: string, message: Message): Identity {
  return {
    session,
    message: idHashOf(message),
    fingerprint: message.fingerprint,
    history_hash: message.historyHash ?? null,
  };
}
