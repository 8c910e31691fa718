import type { Kysely } from "kysely";
import type { Tables } from "./tables.ts";

export type Sql = Kysely<Tables>;

export interface Transaction {
  sql: Sql;
  /** Calls `action` once the transaction is durable, and never if it is rolled back. */
  afterCommit(action: () => void): void;
}

/** The few words in which the databases differ. */
export interface Dialect {
  name: "sqlite" | "postgres";
  serialKey: string;
  /** Follows a table that should be stored in the order of its primary key. */
  clustered: string;
  /** Its own spelling of the column types that migrations name. */
  types: Record<string, string>;
  /** Statements that follow any change of format. */
  afterMigration: string[];
}

export interface Database {
  readonly dialect: Dialect;
  /** Whether other nodes may be using it, and the root with it. */
  readonly shared: boolean;
  /** For reads outside a transaction. Inside one, use its own `sql`: this would wait for it. */
  readonly sql: Sql;
  /**
   * Runs `work` atomically and resolves once that is synced to disk. `work` awaits nothing but its own
   * queries, since other writers may be sharing its commit, and has no other effect, since it may be run again.
   * On a shared database transactions interleave: what one reads can change unless it has locked the row by updating it.
   */
  write<T>(work: (tx: Transaction) => Promise<T>): Promise<T>;
  /** Waits for the transactions that gave the same name, and holds off later ones until `sql`'s own has ended. */
  serialise(sql: Sql, name: string): Promise<void>;
  /** Calls the other nodes' listeners soon, or not at all: it saves them waiting for their next poll. */
  notify(topic: string, subject?: string): void;
  listen(topic: string, action: (subject: string) => void): void;
  /** Resolves when the database's files hold no trace of the rows deleted so far. Callers share the work. */
  compact(): Promise<void>;
  close(): Promise<void>;
}
