import { Buffer } from "node:buffer";
import { join } from "node:path";
import { z } from "zod";
import { sessionOfSource } from "../../memory/kinds/mod.ts";
import { type Owner, ownerIn, ownerKey, type Scope, scopeKey } from "../../memory/owner.ts";
import { EverkeepError } from "../../support/errors.ts";
import { absent, replaceFile, statOrNull } from "../../support/files.ts";
import { checkedOwner, scopeFields } from "../fields.ts";
import { defineOperation } from "../operation.ts";
import type { Services } from "../services.ts";
import { countIn, type Line, readExport, type Tally, tallySchema, transferName } from "./export_file.ts";
import { type Batch, replay } from "./replay.ts";

type FileLine = Extract<Line, { type: "file" }>;

export const importMemory = defineOperation({
  summary: "Read an export from a file left by `everkeep import`",
  access: "admin",
  input: z.object({
    transfer: transferName,
    app_id: scopeFields.app_id.unwrap().optional().describe("By default, that of the export"),
    project_id: scopeFields.project_id.unwrap().optional(),
  }),
  output: tallySchema,

  async run({ transfer, app_id, project_id }, { services }) {
    const path = services.folders.transfer(transfer);
    if (!statOrNull(path)) throw new EverkeepError("NOT_FOUND", `There is no transfer ${transfer}`);
    return await importFrom(services, path, { appId: app_id, projectId: project_id });
  },
});

/**
 * Reads an export into its own scope, or into `target`. All of it is checked before any is written. No file is
 * replaced, and what is there already is passed over, so an import that was cut short can be run again.
 */
export async function importFrom(services: Services, path: string, target: Partial<Scope>): Promise<Tally> {
  const tally: Tally = { owners: 0, files: 0, buffered_messages: 0 };
  const batches: Batch[] = [];
  for await (const [owner, line] of ownedLines(path, target)) {
    countIn(tally, line);
    if (line.type === "file") await isPresent(services, owner, line);
    if (line.type === "cell") batches.push(batchOf(owner, line));
  }

  const folders = new Map<string, string>();
  for await (const [owner, line] of ownedLines(path, target)) {
    if (line.type === "file") folders.set(ownerKey(owner), await place(services, owner, line));
  }
  // Only then does the catalogue know the sources, by which it tells which buffered messages are new.
  for (const folder of folders.values()) await services.cascade.sync(folder);
  for (const batch of batches) await replay(services, batch);
  return tally;
}

async function* ownedLines(path: string, { appId, projectId }: Partial<Scope>): AsyncGenerator<[Owner, Line]> {
  let owner: Owner | undefined;
  for await (const [line, { app_id, project_id }] of readExport(path)) {
    const scope = { appId: appId ?? app_id, projectId: projectId ?? project_id };
    if (line.type === "owner") owner = ownerIn(scope, line.track, line.id);
    if (!owner) throw new EverkeepError("INVALID_INPUT", `The export has a ${line.type} before any owner`);
    yield [owner, line];
  }
}

function batchOf(holder: Owner, { messages, closed }: Extract<Line, { type: "cell" }>): Batch {
  for (const { role, senderId } of messages) if (role !== "tool") checkedOwner(holder, "user", senderId, "senderId");
  return {
    session: sessionOfSource(holder, messages[0]),
    messages: messages.map((message) => ({ message, named: false })),
    holder,
    deferred: true,
    flush: closed,
  };
}

/** Throws if the owner has another file in its place. */
async function isPresent({ folders }: Services, owner: Owner, { path, content, encoding }: FileLine): Promise<boolean> {
  const folder = folders.find(owner);
  const present = folder && await Deno.readFile(join(folder, path)).catch(absent);
  if (!present || Buffer.from(content, encoding).equals(present)) return Boolean(present);
  const who = `The ${owner.track} '${owner.id}' in ${scopeKey(owner)}`;
  throw new EverkeepError("CONFLICT", `${who} has another ${path}; erase them first, or import into another scope`);
}

/** Returns the owner's folder. */
function place(services: Services, owner: Owner, line: FileLine): Promise<string> {
  return services.writer.locked(owner, async () => {
    const folder = await services.folders.ensure(owner);
    if (await isPresent(services, owner, line)) return folder;
    const path = join(folder, line.path);
    await replaceFile(path, Buffer.from(line.content, line.encoding));
    await Deno.utime(path, new Date(line.modified), new Date(line.modified));
    return folder;
  });
}
