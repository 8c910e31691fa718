// Runs test files with every journal in PostgreSQL, or all vectors in Milvus:
//
//   deno run -A tests/services/run_on.ts postgres tests/memory/crash_test.ts

import { MilvusServer } from "./support/milvus_server.ts";
import { PostgresServer } from "./support/postgres_server.ts";

const [service, ...files] = Deno.args;
// These tests never stop the server, and each creates a database, which is slow to sync.
await using server = service === "milvus"
  ? await MilvusServer.start()
  : await PostgresServer.start("fsync = off", "max_connections = 300");
const env = { [`EVERKEEP_TEST_${service.toUpperCase()}`]: server.url };
const args = ["test", "-A", "--no-check", "--parallel", ...files];
Deno.exitCode = (await new Deno.Command(Deno.execPath(), { args, env }).spawn().status).code;
