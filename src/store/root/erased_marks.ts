// The highest entry numbers of owners who were erased, by hashes. They are kept outside `.index`, which may be deleted,
// so that an old id never comes to name a new memory. Lines are only added, so two clones' files can be merged.

import { join } from "node:path";
import { hashedPath, readText, replaceFile } from "../../support/files.ts";
import { digest } from "../../support/hash.ts";

/** The owner's lock must be held. */
export async function keepMarks(root: string, owner: string, logs: { path: string; mark: number }[]): Promise<void> {
  if (logs.length === 0) return;
  const lines = logs.map(({ path, mark }) => `${digest(owner + path)} ${mark}\n`);
  await replaceFile(fileOf(root, owner), (await readText(fileOf(root, owner)) ?? "") + lines.join(""));
}

export async function keptMark(root: string, owner: string, path: string): Promise<number> {
  const lines = (await readText(fileOf(root, owner)))?.matchAll(new RegExp(`^${digest(owner + path)} (\\d+)`, "gm"));
  return Math.max(0, ...lines?.map(([, mark]) => Number(mark)) ?? []);
}

function fileOf(root: string, owner: string): string {
  return hashedPath(join(root, ".everkeep.erased"), owner);
}
