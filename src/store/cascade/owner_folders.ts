import { join, relative, sep } from "node:path";
import type { Owner } from "../../memory/owner.ts";
import { entriesOf } from "../../support/files.ts";
import { type Folders, RESERVED_NAME } from "../root/folders.ts";

/** App, project, track, id. */
const OWNER_DEPTH = 4;

export function appFoldersIn(root: string): string[] {
  return foldersIn(root).filter((name) => !RESERVED_NAME.test(name)).map((name) => join(root, name));
}

export function isAppFolder(root: string, path: string): boolean {
  const name = relative(root, path);
  return name !== "" && !name.includes(sep) && !RESERVED_NAME.test(name);
}

/** The owners' folders at or under `path`, which is above them or is one. */
export function* ownersUnder(folders: Folders, path: string): Generator<{ owner: Owner; folder: string }> {
  const { root } = folders;
  const located = folders.locate(path);
  if (located) return yield { owner: located.owner, folder: path };
  if (relative(root, path).split(sep).length >= OWNER_DEPTH) return;
  const children = path === root ? appFoldersIn(root) : foldersIn(path).map((name) => join(path, name));
  for (const child of children) yield* ownersUnder(folders, child);
}

function foldersIn(path: string): string[] {
  try {
    return entriesOf(path).filter(({ isFile }) => !isFile).map(({ name }) => name);
  } catch (error) {
    if (error instanceof Deno.errors.PermissionDenied) return [];
    throw error;
  }
}
