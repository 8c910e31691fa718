// Checks of what a strategy sends, whose file was run without a check of its types.

import { z } from "zod";
import { type Kind, kindAt, KINDS, type LogRecord, type MemoryRecord } from "../../memory/kinds/mod.ts";
import { type Owner, TRACKS } from "../../memory/owner.ts";
import { renderEntry } from "../../store/markdown/entries.ts";
import { RESERVED_NAME } from "../../store/root/folders.ts";
import { EverkeepError, messageOf } from "../../support/errors.ts";

export const folderName = z.string().regex(/^(?!\.\.?$)[^/\\\0]+$/);
const ownerSchema = z.object({
  appId: folderName.refine((name) => !RESERVED_NAME.test(name)),
  projectId: folderName,
  track: z.enum(TRACKS),
  id: z.string(),
});

/** A commit that has been recorded has to be finished before its owner's next, so it must be one that can be. */
export function checkWritable(kind: Kind, record: MemoryRecord, owner: Owner): void {
  try {
    if (kind.layout === "log") return void renderEntry(kind, owner.id, record as LogRecord);
    kind.write(record, owner);
    const path = kind.pathOf(record);
    if (kindAt(owner.track, path) !== kind) throw new Error(`it cannot be kept at ${path}`);
    for (const part of path.split("/")) folderName.parse(part);
  } catch (cause) {
    const message = `Cannot write ${kind.name} ${record.id}, since a field is missing or wrong: ${messageOf(cause)}`;
    throw new EverkeepError("INVALID_INPUT", message, { cause });
  }
}

export function kindNamed(name: string, { track }: Owner): Kind {
  const kind = KINDS.find((kind) => kind.name === name && kind.tracks.includes(track));
  if (!kind) throw new EverkeepError("INVALID_INPUT", `The track ${track} has no memory of the kind ${name}`);
  return kind;
}

/** An owner names a folder, and a strategy has no right to any that is not one. */
export function checkedOwner(owner: Owner): Owner {
  const { data, error } = ownerSchema.safeParse(owner);
  if (data) return data;
  throw new EverkeepError("INVALID_INPUT", `That is no owner: check ${["owner", ...error.issues[0].path].join(".")}`);
}

export function eventName(name: unknown): string {
  if (typeof name === "string") return name;
  throw new EverkeepError("INVALID_INPUT", "That is no event: make one with defineEvent(name)");
}
