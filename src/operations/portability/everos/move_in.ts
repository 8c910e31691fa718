import { join } from "node:path";
import { EverkeepError, messageOf } from "../../../support/errors.ts";
import { absent, readText, replaceFile, statOrNull } from "../../../support/files.ts";
import { log } from "../../../support/log.ts";
import type { Services } from "../../services.ts";

/** Kept beside EverOS's database and not in our journal, which can be deleted alone. */
interface Note {
  /** The database's files as they were, which saves opening it at every start. */
  stamp: string;
  /** The time of the newest row that was carried over. */
  until: string;
}

/** Carries over, once, what EverOS keeps outside markdown. It never writes to EverOS's databases. */
export async function moveIn(services: Services): Promise<void> {
  const { root, state } = services.folders;
  const path = join(root, ".index", "sqlite", "system.db");
  if (!statOrNull(path)) return;
  // Nodes that start together take turns, and the later ones find the note.
  using turn = Deno.openSync(join(state, "carrying-over.lock"), { write: true, create: true });
  await turn.lock(true);
  const notePath = join(root, ".index", "carried-over.json");
  const note: Note | null = JSON.parse(await readText(notePath) ?? "null");
  const stamp = [path, `${path}-wal`].map(statOrNull).map((info) => `${info?.size}:${info?.mtime?.getTime()}`).join();
  if (note?.stamp === stamp) return;

  log.info`Carrying over the messages in EverOS's database`;
  const [{ SystemDb }, { CarryOver }] = await Promise.all([import("./system_db.ts"), import("./carry_over.ts")]);
  const scratch = join(state, "everos");
  await Deno.remove(scratch, { recursive: true }).catch(absent);
  await services.cascade.ready;
  try {
    using database = new SystemDb(path, scratch, note?.until ?? "");
    const carrying = new CarryOver(services, database);
    await carrying.run();
    await replaceFile(notePath, JSON.stringify({ stamp, until: database.newest() } satisfies Note));
    const { sources, buffered, queued, unfinished } = carrying.tally;
    const counts = `${sources} source, ${buffered} buffered, ${queued} queued and ${unfinished} unextracted`;
    log.info`Carried over ${counts} messages`;
  } catch (cause) {
    const remedy = "mend that and start again, or move the database away to start without its messages";
    throw new EverkeepError("STORAGE_UNAVAILABLE", `Cannot carry over ${path}: ${messageOf(cause)}; ${remedy}`, {
      cause,
    });
  }
}
