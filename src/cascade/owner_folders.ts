import { join, relative, sep } from "node:path";
import type { Owner } from "../memory/owner.ts";
import type { Folders } from "../store/folders.ts";
import { absent } from "../support/files.ts";

/** App, project, track, id. */
const OWNER_DEPTH = 4;
/** Ours, EverOS's, and those of tools that people run on a root. Any other name can be an app's. */
const NOT_APPS = new Set([".index", ".tmp", ".git", ".obsidian", ".trash", "prompt_slots"]);

export function appFoldersIn(root: string): string[] {
  return foldersIn(root).filter((name) => !NOT_APPS.has(name)).map((name) => join(root, name));
}

export function isAppFolder(root: string, path: string): boolean {
  const name = relative(root, path);
  return name !== "" && !name.includes(sep) && !NOT_APPS.has(name);
}

/** The owners who have a folder at or under `path`. */
export function* ownersUnder(folders: Folders, path: string): Generator<Owner> {
  const { root } = folders;
  const located = folders.locate(path);
  if (located) return yield located.owner;
  if (relative(root, path).split(sep).length >= OWNER_DEPTH) return;
  const children = path === root ? appFoldersIn(root) : foldersIn(path).map((name) => join(path, name));
  for (const child of children) yield* ownersUnder(folders, child);
}

function foldersIn(path: string): string[] {
  try {
    return [...Deno.readDirSync(path)].filter(({ isFile }) => !isFile).map(({ name }) => name);
  } catch (error) {
    return error instanceof Deno.errors.PermissionDenied ? [] : absent(error) ?? [];
  }
}
