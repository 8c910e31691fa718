import pg from "pg";
import { EverkeepError, messageOf } from "../../support/errors.ts";

/** A deadlock, a serialisation failure, or a lock that was not free in time. The transaction was rolled back. */
const CONTENTION = /^(40P01|40001|55P03)$/;
/** Connection, resource, shutdown and I/O trouble, a read-only standby, or a transaction that idled too long. */
const OUTAGE = /^(08|53|57|58|25006|25P03)/;

export class DatabaseAwayError extends EverkeepError {
  constructor(cause: unknown) {
    super("STORAGE_UNAVAILABLE", `PostgreSQL is unavailable (${reasonOf(cause)}); send the request again shortly`, {
      retryAfterMs: 1000,
      cause,
    });
  }
}

export function isContention(error: unknown): boolean {
  return error instanceof pg.DatabaseError && CONTENTION.test(error.code!);
}

/** Tells a query's own fault from the server's. Whatever is not the server's answer comes from the connection. */
export function translated(error: unknown): unknown {
  return error instanceof pg.DatabaseError && !OUTAGE.test(error.code!) ? error : new DatabaseAwayError(error);
}

/** A socket error's message would show callers the database's address. */
function reasonOf(cause: unknown): string {
  return cause instanceof Error && "syscall" in cause && "code" in cause ? String(cause.code) : messageOf(cause);
}
