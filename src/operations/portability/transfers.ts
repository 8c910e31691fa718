// Exports that are staged in the root, on their way out or in.

import { sessionOfSource } from "../../memory/kinds/mod.ts";
import { type Owner, ownerIn, ownerKey, type Session, sessionKey } from "../../memory/owner.ts";
import type { Folders } from "../../store/root/folders.ts";
import { EverkeepError } from "../../support/errors.ts";
import { absent, namesIn } from "../../support/files.ts";
import { readExport } from "./export_file.ts";

/** What one owner lost: everything if `ids` is null, else those records and cells. */
interface Lost {
  owner: Owner;
  ids: readonly string[] | null;
  cellIds: readonly string[];
}

/** Removes those that hold something erased. The sessions count for messages that were buffered at the time. */
export async function eraseTransfers(
  folders: Folders,
  losses: readonly Lost[],
  sessions: readonly Session[],
): Promise<void> {
  for (const name of await namesIn(folders.transfer())) {
    const path = folders.transfer(name);
    if (await holdsErased(path, losses, new Set(sessions.map(sessionKey)))) await Deno.remove(path).catch(absent);
  }
}

async function holdsErased(path: string, losses: readonly Lost[], sessions: Set<string>): Promise<boolean> {
  let owner: Owner | undefined;
  let erasedIds = new Set<string>();
  try {
    for await (const [line, { app_id, project_id }] of readExport(path)) {
      if (line.type === "owner") {
        owner = ownerIn({ appId: app_id, projectId: project_id }, line.track, line.id);
        const theirs = losses.filter((loss) => ownerKey(loss.owner) === ownerKey(owner!));
        if (theirs.some(({ ids }) => ids === null)) return true;
        erasedIds = new Set(theirs.flatMap(({ ids, cellIds }) => [...ids!, ...cellIds]));
      }
      if (line.type === "cell" && owner && sessions.has(sessionKey(sessionOfSource(owner, line.messages[0])))) {
        return true;
      }
      if (line.type !== "file" || erasedIds.size === 0) continue;
      // A file that is not UTF-8 may hold anything.
      if (line.encoding === "base64" && line.path.endsWith(".md")) return true;
      if (line.content.matchAll(/[\p{L}\p{N}_.-]+/gu).some(([word]) => erasedIds.has(word))) return true;
    }
  } catch (error) {
    // One that is still being written, or was cut short, is judged by what it has so far.
    if (!(error instanceof EverkeepError) && (error as { code?: string }).code !== "ENOENT") throw error;
  }
  return false;
}
