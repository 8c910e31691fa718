import { episodeKind, sessionIdOf, sourceKind } from "../../memory/kinds/mod.ts";
import { ownerKey, ownerOfKey, type Session, sessionKey } from "../../memory/owner.ts";
import type { OwnerMemory } from "../../memory/owner_memory.ts";
import { inBatches } from "../../support/batches.ts";
import { digest } from "../../support/hash.ts";
import { holdersOfSession, sessionsHeldBy } from "../catalogue/holders.ts";
import type { Folders } from "../root/folders.ts";
import type { Database, Sql } from "../sql/database.ts";

const SESSIONS_PER_TRANSACTION = 50;

/**
 * Forgets the messages of each session that a person has taken out of the files altogether, as by deleting an owner's
 * folder. Sending them again then stores them, as it would after a rebuild.
 */
export async function forgetVanishedSessions(database: Database, folders: Folders, memory: OwnerMemory): Promise<void> {
  const owner = ownerKey(memory.owner);
  const present = new Set([...memory.all(sourceKind), ...memory.all(episodeKind)].map(sessionIdOf));
  const vanished = (await sessionsHeldBy(database.sql, owner)).filter(({ id }) => !present.has(id));
  const isKeptElsewhere = async (sql: Sql, session: Session): Promise<boolean> => {
    const buffered = await sql.selectFrom("cell_owners").select("cell").where("session", "=", sessionKey(session))
      .limit(1).execute();
    const others = (await holdersOfSession(sql, session)).filter((key) => key !== owner).map(ownerOfKey);
    return buffered.length > 0 || others.some((other) => other.track === "user" && folders.find(other));
  };
  for (const sessions of inBatches(vanished, SESSIONS_PER_TRANSACTION)) {
    await database.write(async ({ sql }) => {
      for (const session of sessions) {
        if (await isKeptElsewhere(sql, session)) continue;
        await sql.deleteFrom("identities").where("session", "=", digest(sessionKey(session))).execute();
      }
    });
  }
}
