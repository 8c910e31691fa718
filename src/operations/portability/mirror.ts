import { rmSync } from "node:fs";
import { join } from "node:path";
import { absent, entriesOf, isTemporary, stampAt, statOrNull, writable } from "../../support/files.ts";

/** Every file under a folder, by its relative path with forward slashes. `skips` can leave out whole folders. */
export function* filesIn(folder: string, skips: (path: string) => boolean, within = ""): Generator<string> {
  for (const name of entriesOf(join(folder, within)).map(({ name }) => name).sort()) {
    const path = within ? `${within}/${name}` : name;
    const info = skips(path) || isTemporary(name) ? null : statOrNull(join(folder, path));
    if (info?.isDirectory) yield* filesIn(folder, skips, path);
    else if (info?.isFile) yield path;
  }
}

/** Keeps the time of the last change, which the API shows. Returns false if the file has gone. */
export function copyFile(from: string, to: string): boolean {
  Deno.mkdirSync(join(to, ".."), { recursive: true });
  try {
    const { mtime } = Deno.statSync(from);
    // An earlier copy may be read-only.
    rmSync(to, { force: true });
    Deno.copyFileSync(from, to);
    using _writable = writable(to);
    if (mtime) Deno.utimeSync(to, mtime, mtime);
    return true;
  } catch (error) {
    return absent(error) ?? false;
  }
}

/** A copy of a folder that can be brought up to date cheaply, a part at a time. */
export class Mirror {
  readonly #stamps = new Map<string, string | null>();

  constructor(private readonly from: string, private readonly to: string) {}

  update(within: string, skips: (path: string) => boolean, onCopy?: () => void): void {
    const stale = new Set(filesIn(this.to, skips, within));
    for (const path of filesIn(this.from, skips, within)) {
      const stamp = stampAt(join(this.from, path));
      const isCurrent = stale.has(path) && this.#stamps.get(path) === stamp;
      if (!isCurrent && !copyFile(join(this.from, path), join(this.to, path))) continue;
      this.#stamps.set(path, stamp);
      stale.delete(path);
      onCopy?.();
    }
    for (const path of stale) Deno.removeSync(join(this.to, path));
  }
}
