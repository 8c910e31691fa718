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
  serialKey: string;
  /** Follows a table that should be stored in the order of its primary key. */
  clustered: string;
}

export interface Database {
  readonly dialect: Dialect;
  /** For reads outside a transaction. Inside one, use its own `sql`: this would wait for it. */
  readonly sql: Sql;
  /**
   * Runs `work` atomically and resolves once that is synced to disk. `work` awaits nothing but its own
   * queries, since other writers may be sharing its commit.
   */
  write<T>(work: (tx: Transaction) => Promise<T>): Promise<T>;
  close(): Promise<void>;
}
