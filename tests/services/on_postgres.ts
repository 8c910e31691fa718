// Runs test files with every journal in PostgreSQL: `deno run -A tests/services/on_postgres.ts tests/crash_test.ts`.

import { PostgresServer } from "./support/postgres_server.ts";

// These tests never stop the server, and each creates a database, which is slow to sync.
await using postgres = await PostgresServer.start("fsync = off", "max_connections = 300");
const args = ["test", "-A", "--no-check", "--parallel", ...Deno.args];
const env = { EVERKEEP_TEST_POSTGRES: postgres.url };
Deno.exitCode = (await new Deno.Command(Deno.execPath(), { args, env }).spawn().status).code;
