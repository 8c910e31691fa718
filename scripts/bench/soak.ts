// Mixed traffic while the server is killed and its providers fail, all at random. Then counts what was lost or doubled.
//
//   deno run -A scripts/bench/soak.ts [minutes = 15] [requests a second = 30]
//
// Writers send again until they get an answer, as clients should. Each owner is erased after some sessions, once what
// they hold has been checked. So the amount stored levels off, and so should memory, descriptors and disk. Nobody is
// killed in the last third, or a leak would never show.

import { setTimeout as sleep } from "node:timers/promises";
import { type Client, EverkeepError } from "../../src/client/mod.ts";
import { echoModel } from "../../tests/support/echo_model.ts";
import { temporaryRoot } from "../../tests/support/process.ts";
import { handbook, MESSAGES_A_SESSION, question, turns } from "./support/invented.ts";
import { Ledger } from "./support/ledger.ts";
import { bytesUnder, rounded, usageOf } from "./support/measures.ts";
import { chatAt, madeUpEmbedder, quiet, serve } from "./support/servers.ts";

const [minutes = 15, rate = 30] = Deno.args.map(Number);
const WRITERS = 6;
const SESSIONS_AN_OWNER = 4;
const SAMPLES = 15;
const MEAN_MS_BETWEEN_KILLS = 20_000;
const MEAN_MS_OF_WEATHER = 5000;
const MODES = [{}, { async_mode: true }, { defer_extraction: true }];
const FAULTS: (() => Promise<Response | undefined>)[] = [
  () => Promise.resolve(new Response("{}", { status: 429, headers: { "retry-after": "1" } })),
  () => Promise.resolve(new Response("{}", { status: 500 })),
  () => Promise.resolve(new Response("<html>Not JSON")),
  () => sleep(3000, undefined),
];

const runMs = minutes * 60_000;
const endsAt = performance.now() + runMs;
const isOver = (): boolean => performance.now() > endsAt;
const anyOf = <T>(list: T[]): T => list[Math.floor(Math.random() * list.length)];
const about = (ms: number): Promise<void> => sleep(2 * ms * Math.random());
const counts = { requests: 0, resent: 0, kills: 0, faults: 0, "answers of 500": 0 };
const ledger = new Ledger();
let fault: typeof FAULTS[number] | undefined;

function faultNow(): Promise<Response | undefined> {
  if (fault) counts.faults++;
  return fault?.() ?? Promise.resolve(undefined);
}

using root = temporaryRoot();
await using embedder = madeUpEmbedder(faultNow);
await using model = echoModel(faultNow);
const env = { ...embedder.env, ...chatAt(model.settings), EVEROS_LLM__TIMEOUT_SECONDS: "2" };
let server = await serve(root.path, env);

async function insist<T>(request: (client: Client) => Promise<T>): Promise<T> {
  await about(1000 * (WRITERS + 1) / rate);
  for (counts.requests++;; counts.resent++) {
    try {
      return await request(server.client);
    } catch (error) {
      const code = error instanceof EverkeepError ? error.code : "EXTERNAL_SERVICE_UNAVAILABLE";
      if (code === "INTERNAL_ERROR") counts["answers of 500"]++;
      else if (!/UNAVAILABLE|SATURATED/.test(code)) throw error;
      await sleep(200);
    }
  }
}

async function converse(user_id: string, session: number): Promise<void> {
  const session_id = `${user_id}-${session}`;
  for (let at = 0; at < MESSAGES_A_SESSION; at += 2) {
    const messages = turns(user_id, session * MESSAGES_A_SESSION + at, 2);
    await insist((client) => client.add({ session_id, messages, ...anyOf(MODES) }));
    ledger.acknowledge(user_id, messages);
    if (at % 4 === 0) await insist((client) => client.recall({ user_id, query: question(at) }));
    if (at % 8 === 0) await insist((client) => client.search({ user_id, query: question(at) }));
  }
  while ((await insist((client) => client.flush({ session_id }))).status === "queued");
}

async function write(writer: number): Promise<void> {
  for (let generation = 0; !isOver(); generation++) {
    const user_id = `user${writer}x${generation}`;
    for (let session = 0; session < SESSIONS_AN_OWNER && !isOver(); session++) await converse(user_id, session);
    // A flush that is sent again finds no buffer, and does not wait for the episodes of the first.
    await ledger.audit(root.path, user_id, 60_000);
    await insist((client) => client.deleteMemory({ user_id }));
  }
}

async function keepLibrary(): Promise<void> {
  while (!isOver()) {
    await insist((client) => client.uploadDocument({ title: "Handbook", file: new File([handbook(10)], "book.md") }));
    for (let at = 0; at < 40; at++) await insist((client) => client.searchKnowledge({ query: question(at) }));
    const { documents } = await insist((client) => client.listDocuments());
    for (const { doc_id } of documents) await insist((client) => client.deleteDocument({ doc_id }));
  }
}

async function kill(): Promise<void> {
  while (await about(MEAN_MS_BETWEEN_KILLS), performance.now() < endsAt - runMs / 3) {
    await server.stop("SIGKILL");
    server = await serve(root.path, env);
    counts.kills++;
  }
}

async function changeWeather(): Promise<void> {
  for (; !isOver(); await about(MEAN_MS_OF_WEATHER)) fault = Math.random() < 0.3 ? anyOf(FAULTS) : undefined;
  fault = undefined;
}

async function sample(): Promise<void> {
  console.log("| Minute | Kills | MB resident | Descriptors | MB of markdown | MB beside it | Runs queued |");
  console.log("|---".repeat(7) + "|");
  for (let at = 1; at <= SAMPLES; at++) {
    await sleep(runMs / SAMPLES);
    model.calls.length = 0;
    const row = await insist(async (client) => {
      const { ome } = await client.health();
      const { residentMb, descriptors } = usageOf(server.pid);
      const disk = [/\.md$/, /\.(db|db-wal|bin)$/].map((pattern) => rounded(bytesUnder(root.path, pattern) / 1e6));
      return [rounded(at * minutes / SAMPLES), counts.kills, residentMb, descriptors, ...disk, ome.queued];
    });
    console.log(`| ${row.join(" | ")} |`);
  }
}

try {
  const writers = Array.from({ length: WRITERS }, (_, writer) => write(writer));
  await Promise.all([...writers, keepLibrary(), kill(), changeWeather(), sample()]);
  await quiet(server.client);
  console.table({ ...counts, ...ledger.totals, "dead letters": (await server.client.health()).ome.dead_letters });
  Deno.exitCode = ledger.isSound ? 0 : 1;
} finally {
  await server.stop();
}
