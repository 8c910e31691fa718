import { Buffer, isUtf8 } from "node:buffer";
import { dirname, join } from "node:path";
import { z } from "zod";
import { sessionOfSource } from "../../memory/kinds/mod.ts";
import { type Owner, ownerKey, type Scope, scopeKey } from "../../memory/owner.ts";
import { allOwners } from "../../store/catalogue/owners.ts";
import { cellsChangedSince, messagesIn } from "../../store/cells.ts";
import { MARKDOWN_FORMAT } from "../../store/root/format.ts";
import { EverkeepError } from "../../support/errors.ts";
import { writeAll } from "../../support/files.ts";
import { ownerFields, ownerIfNamed, scopeFields, scopeOf } from "../fields.ts";
import { defineOperation } from "../operation.ts";
import type { Services } from "../services.ts";
import { countIn, type Header, type Line, type Tally, tallySchema, transferName } from "./export_file.ts";
import { filesIn } from "./mirror.ts";

export const exportMemory = defineOperation({
  summary: "Write one owner, or a whole scope, to a file for `everkeep export`",
  access: "admin",
  showsConversations: true,
  input: z.object({ transfer: transferName, ...scopeFields, ...ownerFields }),
  output: tallySchema,

  run: (input, { services }) =>
    exportTo(services, services.folders.transfer(input.transfer), scopeOf(input), ownerIfNamed(input)),
});

/** Writes one owner, or else all of a scope, to a new file. Each owner is as they were at one moment. */
export async function exportTo(services: Services, path: string, scope: Scope, only: Owner | null): Promise<Tally> {
  const tally: Tally = { owners: 0, files: 0, buffered_messages: 0 };
  const cellsSeen = new Set<string>();
  await Deno.mkdir(dirname(path), { recursive: true });
  using file = await Deno.open(path, { write: true, createNew: true, mode: 0o600 }).catch((cause) => {
    if (!(cause instanceof Deno.errors.AlreadyExists)) throw cause;
    throw new EverkeepError("CONFLICT", "An export of that name is there already; choose another", { cause });
  });
  const write = (line: Header | Line): void => writeAll(file, Buffer.from(`${JSON.stringify(line)}\n`));

  write({ everkeep_export: MARKDOWN_FORMAT, app_id: scope.appId, project_id: scope.projectId });
  for (const owner of only ? [only] : await ownersIn(services, scope)) {
    await services.writer.locked(owner, async () => {
      for await (const line of linesOf(services, owner, cellsSeen)) {
        write(line);
        countIn(tally, line);
      }
    });
  }
  if (tally.files + tally.buffered_messages === 0) {
    throw new EverkeepError(
      "NOT_FOUND",
      `There is nothing to export for ${only?.id ?? "anybody"} in ${scopeKey(scope)}`,
    );
  }
  write({ type: "end" });
  await file.syncData();
  return tally;
}

async function ownersIn({ cascade, database }: Services, scope: Scope): Promise<Owner[]> {
  await cascade.sync();
  return (await allOwners(database.sql)).filter((owner) => scopeKey(owner) === scopeKey(scope));
}

async function* linesOf(services: Services, owner: Owner, cellsSeen: Set<string>): AsyncGenerator<Line> {
  const { database: { sql }, folders, sessions } = services;
  yield { type: "owner", track: owner.track, id: owner.id };
  const folder = folders.find(owner);
  for (const path of folder ? filesIn(folder, () => false) : []) {
    const bytes = Buffer.from(await Deno.readFile(join(folder!, path)));
    const encoding = isUtf8(bytes) ? "utf8" : "base64";
    const modified = Number(Deno.statSync(join(folder!, path)).mtime);
    yield { type: "file", path, modified, encoding, content: bytes.toString(encoding) };
  }
  const cells = await cellsChangedSince(sql, { owner: ownerKey(owner), version: -1 });
  for (const { cell } of cells.sort((a, b) => a.version - b.version)) {
    const messages = cellsSeen.has(cell) ? [] : await messagesIn(sql, cell);
    cellsSeen.add(cell);
    if (messages.length === 0) continue;
    const open = await sessions.openCell(sessionOfSource(owner, messages[0]));
    yield { type: "cell", closed: open?.id !== cell, messages };
  }
}
