import { historyHashesAmong, historyHashesFrom, type IncomingMessage } from "../store/catalogue/identities.ts";
import type { Sql } from "../store/sql/database.ts";
import { type Head, type History, withoutHistory } from "./history.ts";
import { erasedAmong, withoutErased } from "./tombstones.ts";

/** Leaves out a history that is being sent again and, unless they are to be restored, messages that were erased. */
export async function unseenAmong(
  sql: Sql,
  sessionKey: string,
  incoming: readonly IncomingMessage[],
  { head, restore, now }: { head: Head | undefined; restore?: boolean; now: number },
): Promise<readonly IncomingMessage[]> {
  const history: History = {
    known: async (hashes) =>
      new Set([
        ...await historyHashesAmong(sql, sessionKey, hashes),
        ...restore ? [] : await erasedAmong(sql, sessionKey, hashes),
      ]),
    saying: (contentHash) => historyHashesFrom(sql, sessionKey, contentHash),
  };
  const fresh = await withoutHistory(incoming, history, head, now);
  return restore ? fresh : await withoutErased(sql, sessionKey, fresh);
}
