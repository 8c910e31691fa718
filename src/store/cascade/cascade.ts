import { kindAt } from "../../memory/kinds/mod.ts";
import { type Owner, ownerKey, ownerOfKey } from "../../memory/owner.ts";
import { mapConcurrently } from "../../support/batches.ts";
import type { Clock } from "../../support/clock.ts";
import { messageOf } from "../../support/errors.ts";
import { statOrNull } from "../../support/files.ts";
import { log } from "../../support/log.ts";
import { endsWithin, forEachPaced, giveWay } from "../../support/pacing.ts";
import { Routine } from "../../support/routine.ts";
import type { Settings } from "../../support/settings/schema.ts";
import { explainStorage } from "../../support/storage_failure.ts";
import { pathsUnder } from "../catalogue/catalogue.ts";
import { markdownFilesIn } from "../root/folders.ts";
import { readProperty, writeProperty } from "../sql/properties.ts";
import { ownersUnder } from "./owner_folders.ts";
import { type Check, Reconciler, type ReconcilerParts } from "./reconciler.ts";
import { recordCounts } from "./report.ts";
import { Watcher } from "./watcher.ts";

/** Linux needs a watch for each folder, from an allowance that the user's other programs share. */
const MAX_WATCHED_OWNERS = 2000;
/** Owners that are checked together share their commits. */
const OWNERS_AT_ONCE = 4;
const STOP_MS = 200;
const SCANNED_AT = "scanned_at";

export interface CascadeParts extends ReconcilerParts {
  clock: Clock;
  settings: Settings["cascade"];
}

/** What to look at, by owner key. */
type Checks = Map<string, Check>;

/** Notices what other people do to the files: at once through a watcher, and for certain through a scan. */
export class Cascade {
  /** Owners that could not be checked, with the reason. The next scan tries again. */
  readonly failures = new Map<string, string>();
  /** Records of each kind, as of the last scan. */
  counts: Record<string, number> = {};
  readonly #reconciler: Reconciler;
  readonly #watcher: Watcher;
  readonly #scans: Routine;
  readonly #jobs = new Set<Promise<unknown>>();
  readonly #firstScan = Promise.withResolvers<void>();
  #state: "new" | "following" | "quiesced" | "stopped" = "new";
  /** The second in which the last complete scan began. Null while the catalogue is new, or was lost. */
  #scannedAt: number | null = null;
  #unchecked = 0;

  constructor(private readonly parts: CascadeParts) {
    const { clock, folders, settings } = parts;
    this.#reconciler = new Reconciler(parts);
    this.#watcher = new Watcher(folders.root, (paths) => this.#follow(paths));
    this.#scans = new Routine("Scanning files", clock, settings.scan_interval_seconds * 1000, () => this.#scan());
  }

  /** Resolves once the catalogue knows every owner that was on disk at the start. */
  get ready(): Promise<void> {
    return this.#firstScan.promise;
  }

  get watching(): boolean {
    return this.#watcher.watching;
  }

  /** Paths and owners that wait to be checked. Scans after the first are not counted: they seldom find anything. */
  get pending(): number {
    return this.#watcher.pending + Math.max(this.#unchecked, this.#state === "new" ? 1 : 0);
  }

  async start(): Promise<void> {
    const scanned = await readProperty(this.parts.database.sql, SCANNED_AT);
    this.#scannedAt = scanned === undefined ? null : Number(scanned);
    this.#scans.start();
  }

  async stop(): Promise<void> {
    this.#state = "stopped";
    this.#watcher.stop();
    this.#firstScan.resolve();
    await endsWithin(STOP_MS, Promise.allSettled([this.#scans.stop(), ...this.#jobs]));
  }

  /** Checks everything at or under an absolute path, and returns how many files had changed. */
  async sync(path: string = this.parts.folders.root, force = false): Promise<number> {
    const checks = await this.#checksFor([path]);
    for (const check of checks.values()) check.force = force;
    return await this.#run(checks, true);
  }

  /** Catches up, then follows no more edits until the next start. */
  async quiesce(): Promise<number> {
    await this.ready;
    this.#state = "quiesced";
    this.#watcher.stop();
    await Promise.allSettled([this.#scans.stop(), ...this.#jobs]);
    return await this.sync();
  }

  /**
   * While a lost catalogue is being rebuilt, makes sure that it knows these users' messages, so that a resend is still
   * seen as one. Without a user to go by, the messages could be anybody's.
   */
  async recallMessagesOf(users: () => Owner[]): Promise<void> {
    if (this.#scannedAt !== null) return;
    const owners = new Map(users().map((user) => [ownerKey(user), { since: Infinity }]));
    await (owners.size > 0 ? this.#run(owners, false) : this.ready);
  }

  #follow(paths: string[]): void {
    this.#unchecked++;
    this.#checksFor(paths).then((checks) => this.#run(checks, true))
      .catch((error) => this.#state === "stopped" || log.error`Cannot follow a change of files: ${messageOf(error)}`)
      .finally(() => this.#unchecked--);
  }

  async #scan(): Promise<void> {
    const { database, folders, settings, writer } = this.parts;
    const isFirst = this.#state === "new";
    try {
      // A disabled cascade still has to rebuild a lost catalogue.
      if (!settings.enabled && this.#scannedAt !== null) return;
      if (!isFirst) await writer.recover();
      const began = Date.now();
      const checks = await this.#checksFor([folders.root]);
      if (this.#scans.stopped) return;
      if (!settings.enabled || !settings.watcher_enabled || checks.size > MAX_WATCHED_OWNERS) this.#watcher.stop();
      else if (!this.watching) await this.#startWatching(checks);
      else this.#watcher.start();
      await this.#run(checks, isFirst);
      if (this.#scans.stopped) return;
      this.counts = await recordCounts(database.sql);
      if (this.failures.size === 0) await this.#noteScan(began - began % 1000);
    } finally {
      if (this.#state === "new") this.#state = "following";
      this.#firstScan.resolve();
    }
  }

  /** Owners who came after the listing and before the watch would be missed by both. */
  async #startWatching(checks: Checks): Promise<void> {
    this.#watcher.start();
    await this.#addOwnersUnder(this.parts.folders.root, checks);
  }

  async #noteScan(second: number): Promise<void> {
    this.#scannedAt = second;
    await this.parts.database.write(({ sql }) => writeProperty(sql, SCANNED_AT, String(second)));
  }

  async #checksFor(paths: readonly string[]): Promise<Checks> {
    const { database, folders } = this.parts;
    const checks: Checks = new Map();
    const above: string[] = [];
    const others: { key: string; path: string; within: string }[] = [];
    await forEachPaced(paths, (path) => {
      const located = folders.locate(path);
      if (!located) return above.push(path);
      const key = ownerKey(located.owner);
      if (!checks.has(key)) checks.set(key, { paths: [] });
      if (kindAt(located.owner.track, located.path)) checks.get(key)!.paths?.push(located.path);
      else if (located.path === "") checks.set(key, this.#wholeOwner());
      else others.push({ key, path, within: located.path });
    });
    // Anything but a memory file may be a folder that came or went with many.
    for (const { key, path, within } of others) {
      const { paths } = checks.get(key)!;
      if (!paths) continue;
      await forEachPaced(markdownFilesIn(path), (file) => paths.push(`${within}/${file}`));
      for (const listed of await pathsUnder(database.sql, key, within)) paths.push(listed);
      await giveWay();
    }
    for (const check of checks.values()) check.paths &&= [...new Set(check.paths)];
    for (const path of above) await this.#addOwnersUnder(path, checks);
    // Only the catalogue can say who was in a folder that is gone.
    if (above.some((path) => path === folders.root || !statOrNull(path))) {
      for (const { key } of await database.sql.selectFrom("owners").select("key").execute()) {
        if (!checks.get(key)?.folder) checks.set(key, this.#wholeOwner());
      }
    }
    return checks;
  }

  #wholeOwner(): Check {
    return { since: this.#scannedAt ?? 0 };
  }

  #addOwnersUnder(path: string, checks: Checks): Promise<void> {
    return forEachPaced(
      ownersUnder(this.parts.folders, path),
      ({ owner, folder }) => checks.set(ownerKey(owner), { ...this.#wholeOwner(), folder }),
    );
  }

  async #run(checks: Checks, counted: boolean): Promise<number> {
    let changed = 0;
    if (counted) this.#unchecked += checks.size;
    const job = mapConcurrently(checks, OWNERS_AT_ONCE, async ([key, check]) => {
      const found = await this.#check(key, check);
      changed += found;
      if (counted) this.#unchecked--;
    });
    this.#jobs.add(job);
    await job.finally(() => this.#jobs.delete(job));
    return changed;
  }

  async #check(key: string, check: Check): Promise<number> {
    if (this.#state === "stopped") return 0;
    try {
      // SQLite answers within the same turn, so a scan that finds nothing would otherwise never give way.
      await giveWay();
      const changed = await this.#reconciler.reconcile(
        ownerOfKey(key),
        this.failures.has(key) ? { ...check, paths: undefined } : check,
      );
      this.failures.delete(key);
      return changed;
    } catch (error) {
      this.failures.set(key, `Cannot check the files of ${key}: ${messageOf(explainStorage(error))}`);
      return 0;
    }
  }
}
