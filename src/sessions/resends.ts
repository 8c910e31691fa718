import { type Identities, idHashOf, type IncomingMessage } from "../store/catalogue/identities.ts";
import { tombstonesOf } from "../store/catalogue/tombstones.ts";
import type { Sql } from "../store/sql/database.ts";
import { type Head, type History, withoutHistory } from "./history.ts";

/** Leaves out a history that is being sent again and, unless they are to be restored, messages that were erased. */
export async function unseenAmong(
  sql: Sql,
  identities: Identities,
  incoming: readonly IncomingMessage[],
  { head, restore, now }: { head: Head | undefined; restore?: boolean; now: number },
): Promise<readonly IncomingMessage[]> {
  const erasedAmong = restore ? null : await tombstonesOf(sql, identities.session);
  const history: History = {
    known: async (hashes) => new Set([...await identities.historyAmong(hashes), ...await erasedAmong?.(hashes) ?? []]),
    saying: (contentHash) => identities.historyFrom(contentHash),
    hasErased: async (contentHash) => Boolean((await erasedAmong?.([contentHash]))?.size),
    hasErasures: erasedAmong !== null,
  };
  const fresh = await withoutHistory(incoming, history, head, now);
  if (!erasedAmong) return fresh;
  const names = fresh.map(({ message }) => [message.fingerprint, idHashOf(message)]);
  const erased = await erasedAmong(names.flat());
  return fresh.filter((_, at) => !names[at].some((name) => erased.has(name)));
}
