import { join } from "node:path";
import { readText } from "../../src/support/files.ts";
import { randomHex } from "../../src/support/hash.ts";

/** When this names a PostgreSQL server, every test's root keeps its journal there. */
export const POSTGRES_URL = Deno.env.get("EVERKEEP_TEST_POSTGRES");

export async function queryPostgres(url: string, text: string) {
  const { default: pg } = await import("pg");
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(text).finally(() => client.end())).rows;
}

/** The URL of a new, empty database. */
export async function createDatabase(serverUrl = POSTGRES_URL!) {
  const url = new URL(serverUrl);
  url.pathname = `everkeep_${randomHex(12)}`;
  await queryPostgres(serverUrl, `create database ${url.pathname.slice(1)}`);
  return url.href;
}

/** A root's `[database] url`. It is noted in `.index`, so that deleting that folder loses the journal, as on SQLite. */
export async function databaseUrlFor(root: string) {
  if (!POSTGRES_URL) return "";
  const note = join(root, ".index", "test-database");
  const url = await readText(note) ?? await createDatabase();
  Deno.mkdirSync(join(root, ".index"), { recursive: true });
  Deno.writeTextFileSync(note, url);
  return url;
}
