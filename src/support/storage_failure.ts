import { EverkeepError, unavailable } from "./errors.ts";

const FULL = "the disk is full; free some space";
const READ_ONLY = "the root is read-only; make it writable";
const FAILING = "the disk reports an error; check that it is mounted, writable and not full";
const DAMAGED = "the journal is damaged; restart the server, which names the remedy";

/** By the system's code, SQLite's primary result code, or PostgreSQL's. */
const CAUSES = new Map<unknown, string>([
  ...["ENOSPC", "EDQUOT", "EFBIG", 13, "53100"].map((code) => [code, FULL] as const),
  ...["EROFS", "EACCES", "EPERM", 8, "25006"].map((code) => [code, READ_ONLY] as const),
  ...["EIO", 10, 14].map((code) => [code, FAILING] as const),
  ...[11, 26].map((code) => [code, DAMAGED] as const),
]);

/** Deno names no code for some errors, but gives the number that Linux and macOS share. */
const CODES: Record<string, string> = { 1: "EPERM", 5: "EIO", 27: "EFBIG", 28: "ENOSPC", 30: "EROFS", 122: "EDQUOT" };

/** Turns a full or read-only disk into a failure that names it and is waited out. Any other error is returned as it is. */
export function explainStorage(error: unknown): unknown {
  if (!(error instanceof Error) || error instanceof EverkeepError) return error;
  const { code, errcode } = error as { code?: string; errcode?: number };
  const number = /\(os error (\d+)\)/.exec(error.message)?.[1] ?? "";
  const reason = CAUSES.get(errcode === undefined ? code ?? CODES[number] : errcode & 0xff);
  if (!reason) return error;
  return unavailable(`Cannot store anything: ${reason}`, error);
}
