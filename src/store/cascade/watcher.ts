import { messageOf } from "../../support/errors.ts";
import { isTemporary } from "../../support/files.ts";
import { log } from "../../support/log.ts";
import { appFoldersIn, isAppFolder } from "./owner_folders.ts";

/** A path is reported once it has been left alone this long, so that a save is seen whole, or else after a limit. */
const QUIET_MS = 30;
const MAX_DELAY_MS = 500;
/** Deno compares each event with every watched path. */
const MAX_APPS = 64;

/**
 * Reports paths under a root that may have changed. These are hints: a system can drop events.
 * Each app's folder is watched by itself, which leaves out `.index` and its stream of writes.
 */
export class Watcher {
  readonly #watchers = new Map<string, Deno.FsWatcher>();
  readonly #touched = new Map<string, { first: number; last: number }>();
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(private readonly root: string, private readonly report: (paths: string[]) => void) {}

  get watching(): boolean {
    return this.#watchers.size > 0;
  }

  /** Paths not reported yet. */
  get pending(): number {
    return this.#touched.size;
  }

  /** Does nothing to what is already watched. If the system refuses, it stops and leaves the work to the scan. */
  start(): void {
    const apps = appFoldersIn(this.root);
    if (apps.length > MAX_APPS) return this.stop();
    for (const folder of this.#watchers.keys()) if (folder !== this.root && !apps.includes(folder)) this.#close(folder);
    try {
      for (const folder of [this.root, ...apps]) if (!this.#watchers.has(folder)) this.#watch(folder);
    } catch (error) {
      if (error instanceof Deno.errors.NotFound) return;
      log.warn`Cannot watch ${this.root}, so edits by hand wait for the next scan: ${messageOf(error)}`;
      this.stop();
    }
  }

  stop(): void {
    for (const folder of this.#watchers.keys()) this.#close(folder);
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#touched.clear();
  }

  #watch(folder: string): void {
    const watcher = Deno.watchFs(folder, { recursive: folder !== this.root });
    this.#watchers.set(folder, watcher);
    this.#listen(folder, watcher).catch((error) => {
      log.warn`Watching ${folder} failed, and resumes after the next scan: ${messageOf(error)}`;
      if (this.#watchers.get(folder) === watcher) this.#close(folder);
    });
  }

  #close(folder: string): void {
    this.#watchers.get(folder)?.close();
    this.#watchers.delete(folder);
  }

  async #listen(folder: string, watcher: Deno.FsWatcher): Promise<void> {
    for await (const { kind, paths, flag } of watcher) {
      if (this.#watchers.get(folder) !== watcher) return;
      if (flag === "rescan") this.#touch(this.root);
      if (kind === "access") continue;
      for (const path of paths) {
        if (folder === this.root) this.#noteTopLevel(path);
        else if (!isTemporary(path)) this.#touch(path);
      }
    }
  }

  /** An app's folder that was replaced needs a new watch. What happened in it meanwhile is found by looking. */
  #noteTopLevel(path: string): void {
    if (!isAppFolder(this.root, path)) return;
    const wasWatched = this.#watchers.has(path);
    this.#close(path);
    this.start();
    if (wasWatched || this.#watchers.has(path)) this.#touch(path);
  }

  #touch(path: string): void {
    const now = performance.now();
    this.#touched.set(path, { first: this.#touched.get(path)?.first ?? now, last: now });
    this.#timer ??= setTimeout(() => this.#reportQuiet(), QUIET_MS + 2);
  }

  #reportQuiet(): void {
    const now = performance.now();
    const quiet = [...this.#touched]
      .flatMap(([path, { first, last }]) => now - last >= QUIET_MS || now - first >= MAX_DELAY_MS ? path : []);
    for (const path of quiet) this.#touched.delete(path);
    this.#timer = this.#touched.size > 0 ? setTimeout(() => this.#reportQuiet(), QUIET_MS / 2) : undefined;
    if (quiet.length > 0) this.report(quiet);
  }
}
