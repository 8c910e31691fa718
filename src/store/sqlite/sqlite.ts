import { DatabaseSync, type SQLInputValue } from "node:sqlite";
import { setImmediate } from "node:timers";
import { Kysely, SqliteDialect, type SqliteStatement } from "kysely";
import { giveWay } from "../../support/pacing.ts";
import { Compaction } from "../sql/compaction.ts";
import type { Database, Dialect, Sql, Transaction } from "../sql/database.ts";
import { checkPages, explainDamage, JournalFiles } from "./journal_files.ts";
import { vacuum } from "./vacuum.ts";

const MAX_CACHED_STATEMENTS = 400;
const PRAGMAS = [
  "busy_timeout = 5000",
  "journal_mode = wal",
  // SQLite then syncs around checkpoints only. Commits are synced by `JournalFiles`, which blocks no request.
  "synchronous = normal",
  // On macOS, a plain sync leaves the data in the drive's cache.
  "fullfsync = on",
  "temp_store = memory",
  "cache_size = -16000",
  // A checkpoint holds up every request for two syncs, and a busy server would reach SQLite's default 15 times a second.
  "wal_autocheckpoint = 6000",
  // Room for the pages between two checkpoints: a file that has to grow is slower to write and to sync.
  "journal_size_limit = 26000000",
];

interface PendingWrite {
  work(tx: Transaction): Promise<unknown>;
  resolve(value: unknown): void;
  reject(error: unknown): void;
}

/** One connection. Writes that arrive in the same turn of the event loop share a commit, each under a savepoint. */
export class SqliteDatabase implements Database {
  readonly dialect: Dialect = {
    name: "sqlite",
    serialKey: "integer primary key",
    clustered: "without rowid",
    types: {},
    afterMigration: [],
  };
  readonly shared = false;
  readonly sql: Sql;
  readonly #connection: DatabaseSync;
  readonly #statements = new Map<string, SqliteStatement>();
  readonly #compaction: Compaction;
  readonly #files: JournalFiles | undefined;
  #pending: PendingWrite[] = [];
  /** The end of the line of commits and compactions, which go one at a time. */
  #committing: Promise<void> = Promise.resolve();

  /** Without a `root`, nobody watches or syncs its files. */
  constructor(private readonly path: string, root?: string) {
    this.#connection = new DatabaseSync(path);
    try {
      // `exec` would throw without SQLite's code.
      for (const pragma of PRAGMAS) this.#connection.prepare(`pragma ${pragma}`).all();
      checkPages(this.#connection, path);
    } catch (error) {
      this.#connection.close();
      throw explainDamage(error, path);
    }
    this.#files = root === undefined ? undefined : new JournalFiles(this.#connection, path, root);
    this.#compaction = new Compaction(() => vacuum(path, (job) => this.#inTurn(() => this.#writing(job))));
    this.sql = new Kysely({
      dialect: new SqliteDialect({ database: { prepare: (text) => this.#prepare(text), close() {} } }),
    });
  }

  write<T>(work: (tx: Transaction) => Promise<T>): Promise<T> {
    const { promise, resolve, reject } = Promise.withResolvers<T>();
    // Microtasks would never gather a group, and a timer would add milliseconds.
    if (this.#pending.push({ work, resolve, reject }) === 1) {
      setImmediate(() => this.#inTurn(() => giveWay().then(() => this.#commitGroup())));
    }
    return promise;
  }

  // With one connection in one process, transactions are serial already and there is nobody to tell.
  serialise(): Promise<void> {
    return Promise.resolve();
  }

  notify(): void {}

  listen(): void {}

  compact(): Promise<void> {
    return this.#compaction.request();
  }

  async close(): Promise<void> {
    await this.#compaction.close();
    while (this.#pending.length > 0) await new Promise((resolve) => setImmediate(resolve));
    await this.#committing;
    if (!this.#connection.isOpen) return;
    // The last chance to rescue a journal whose files went since the last write.
    await this.#writing(() => Promise.resolve()).catch(() => {});
    this.#files?.close();
    this.#connection.close();
  }

  #inTurn(job: () => Promise<void>): Promise<void> {
    const done = this.#committing.then(job);
    this.#committing = done.catch(() => {});
    return done;
  }

  async #writing(job: () => Promise<void>): Promise<void> {
    this.#files?.check();
    try {
      await job();
    } finally {
      this.#files?.noteWrite();
    }
  }

  async #commitGroup(): Promise<void> {
    const group = this.#pending;
    this.#pending = [];
    const endings: (() => void)[] = [];
    try {
      await this.#writing(() =>
        this.sql.connection().execute(async (sql) => {
          this.#run("begin immediate");
          try {
            for (const write of group) endings.push(...await this.#attempt(sql, write));
            this.#run("commit");
          } finally {
            if (this.#connection.isTransaction) this.#run("rollback");
          }
        })
      );
      await this.#files?.sync();
    } catch (error) {
      return group.forEach((write) => write.reject(explainDamage(error, this.path)));
    }
    for (const ending of endings) ending();
  }

  /** Returns what to do once the group has committed. */
  async #attempt(sql: Sql, write: PendingWrite): Promise<(() => void)[]> {
    const actions: (() => void)[] = [];
    this.#run("savepoint member");
    try {
      const value = await write.work({ sql, afterCommit: (action) => void actions.push(action) });
      this.#run("release member");
      return [...actions, () => write.resolve(value)];
    } catch (error) {
      // A full disk rolls the whole transaction back by itself.
      if (!this.#connection.isTransaction) throw error;
      this.#run("rollback to member");
      this.#run("release member");
      return [() => write.reject(explainDamage(error, this.path))];
    }
  }

  #run(text: string): void {
    this.#prepare(text).run([]);
  }

  #prepare(text: string): SqliteStatement {
    const cached = this.#statements.get(text);
    if (cached) return cached;
    const prepared = this.#connection.prepare(text);
    const statement: SqliteStatement = {
      reader: prepared.columns().length > 0,
      all: (values) => prepared.all(...values as SQLInputValue[]),
      run: (values) => prepared.run(...values as SQLInputValue[]),
      iterate: (values) => prepared.iterate(...values as SQLInputValue[]),
    };
    if (this.#statements.size >= MAX_CACHED_STATEMENTS) this.#statements.clear();
    this.#statements.set(text, statement);
    return statement;
  }
}
