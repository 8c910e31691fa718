import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Source, sourceKind } from "../../../src/memory/kinds/mod.ts";
import { DEFAULT_SCOPE, ownerIn } from "../../../src/memory/owner.ts";
import { readRecords } from "../../../src/store/markdown/read_file.ts";
import { markdownFilesIn } from "../../../src/store/root/folders.ts";
import { folderOf } from "./invented.ts";

/** Keeps what a server acknowledged, to compare it with the markdown. No two messages of a user may be the same. */
export class Ledger {
  readonly totals = { acknowledged: 0, lost: 0, doubled: 0, "stored unacknowledged": 0 };
  readonly #texts = new Map<string, Set<unknown>>();

  get isSound(): boolean {
    return this.totals.lost + this.totals.doubled + this.totals["stored unacknowledged"] === 0;
  }

  acknowledge(user: string, messages: { content?: unknown }[]): void {
    if (!this.#texts.has(user)) this.#texts.set(user, new Set());
    for (const { content } of messages) this.#texts.get(user)!.add(content);
    this.totals.acknowledged += messages.length;
  }

  /** Settles a user's account, giving messages `patienceMs` to arrive. */
  async audit(root: string, user: string, patienceMs = 0): Promise<void> {
    const expected = this.#texts.get(user) ?? new Set();
    const deadline = performance.now() + patienceMs;
    let stored = await sourceTexts(root, user);
    while (!expected.isSubsetOf(new Set(stored)) && performance.now() < deadline) {
      await sleep(500);
      stored = await sourceTexts(root, user);
    }
    const distinct = new Set(stored);
    this.totals.lost += expected.difference(distinct).size;
    this.totals.doubled += stored.length - distinct.size;
    this.totals["stored unacknowledged"] += distinct.difference(expected).size;
    this.#texts.delete(user);
  }
}

async function sourceTexts(root: string, user: string): Promise<string[]> {
  const place = { kind: sourceKind, owner: ownerIn(DEFAULT_SCOPE, "user", user), folder: folderOf(root, user) };
  const texts: string[] = [];
  for (const name of markdownFilesIn(join(place.folder, sourceKind.folder))) {
    const { records } = await readRecords({ ...place, path: `${sourceKind.folder}/${name}`, zone: "UTC" });
    for (const { text } of records as Source[]) texts.push(text);
  }
  return texts;
}
