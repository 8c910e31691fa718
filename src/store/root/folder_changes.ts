// The part of a commit that is not records: uploaded files, and whole folders. Each change can be repeated.

import { dirname, join } from "node:path";
import { absent, removeWithTarget, replaceFile, statOrNull, syncFolder } from "../../support/files.ts";

/** Where a file waits for its commit. One name will do, since an owner's commits go one at a time. */
export const STAGING_FOLDER = ".incoming";

/** Paths are within the owner's folder. A null `to` is a removal. */
export interface FolderChange {
  from: string;
  to: string | null;
}

export async function stageFile(ownerFolder: string, name: string, bytes: Uint8Array): Promise<void> {
  const staging = join(ownerFolder, STAGING_FOLDER);
  await Deno.remove(staging, { recursive: true }).catch(absent);
  await replaceFile(join(staging, name), bytes);
  await syncFolder(ownerFolder);
}

export async function changeFolder(ownerFolder: string, { from, to }: FolderChange): Promise<void> {
  const source = join(ownerFolder, from);
  if (!statOrNull(source)) return;
  await removeWithTarget(join(ownerFolder, to ?? from));
  if (to !== null) {
    const target = join(ownerFolder, to);
    await Deno.mkdir(dirname(target), { recursive: true });
    await Deno.rename(source, target);
    for (let above = dirname(target); above !== ownerFolder; above = dirname(above)) await syncFolder(above);
  }
  await syncFolder(dirname(source));
}
