// Measures what depends on the files: a long day, a cold start, an edit by hand, a checkout and a large root.
//
//   deno run -A scripts/bench/files.ts [day] [edit] [checkout] [owners]
//
// It runs in process with made-up vectors, so that the cost of embedding hides nothing.

import { cpSync } from "node:fs";
import { join } from "node:path";
import { cpuUsage } from "node:process";
import { setTimeout as sleep } from "node:timers/promises";
import { type Client, createClient } from "../../src/client/mod.ts";
import { type Everkeep, openEverkeep } from "../../src/everkeep.ts";
import { createHandler } from "../../src/interfaces/http/app.ts";
import { DEFAULT_SCOPE, ownerIn } from "../../src/memory/owner.ts";
import { loadSettings } from "../../src/support/settings/load.ts";
import { markdownFilesIn } from "../../src/store/root/folders.ts";
import { folderOf } from "./support/invented.ts";
import { percentile, until } from "./support/measures.ts";
import { madeUpEmbedder, quiet } from "./support/servers.ts";

const NOON = Date.UTC(2026, 4, 4, 12);
const DAY = 86_400_000;
const PER_FLUSH = 50;

type Opened = AsyncDisposable & { services: Everkeep; client: Client };

await using embedder = madeUpEmbedder();

async function open(root: string): Promise<Opened> {
  const services = await openEverkeep({ root, settings: (await loadSettings(root, embedder.env)).settings });
  const client = createClient({ baseUrl: "http://127.0.0.1", fetch: createHandler(services) });
  return { services, client, [Symbol.asyncDispose]: () => services.close() };
}

async function remember(client: Client, user: string, first: number, count: number, start = NOON): Promise<void> {
  const messages = Array.from({ length: count }, (_, at) => ({
    sender_id: user,
    role: "user" as const,
    timestamp: start + first + at,
    content: `Note ${first + at} says that the heron stood in the shallows for w${
      (first + at) % 997
    } minutes, then flew off.`,
  }));
  await client.add({ session_id: `s${first}`, messages, defer_extraction: true });
  await client.flush({ session_id: `s${first}` });
}

async function finds(client: Client, query: string): Promise<boolean> {
  return (await client.search({ user_id: "ann", query, method: "keyword" })).episodes.length > 0;
}

/** Prints wall and CPU time, and the longest that anything else had to wait. */
async function measure(name: string, work: () => Promise<unknown>, items = 0): Promise<void> {
  const [started, cpuBefore] = [performance.now(), cpuUsage()];
  let [lastTick, stall] = [started, 0];
  const tick = (): number => stall = Math.max(stall, -lastTick + (lastTick = performance.now()));
  const ticking = setInterval(tick, 1);
  await work().finally(() => clearInterval(ticking));
  const { user, system } = cpuUsage(cpuBefore);
  const each = items ? `, ${((user + system) / items).toFixed(0)} µs of CPU each` : "";
  const [wall, cpu] = [performance.now() - started, (user + system) / 1000].map(Math.round);
  console.log(`${name}: ${wall} ms, CPU ${cpu} ms${each}, longest stall ${Math.round(tick())} ms`);
}

const PARTS: Record<string, (root: string) => Promise<void>> = {
  async day(parent) {
    for (const count of [10_000, 100_000]) {
      const root = join(parent, String(count));
      {
        await using first = await open(root);
        await measure(`Store and index ${count} messages of one owner on one day`, async () => {
          for (let at = 0; at < count; at += PER_FLUSH) await remember(first.client, "ann", at, PER_FLUSH);
          await quiet(first.client);
        }, count);
      }
      {
        await using cold = await open(root);
        await cold.services.cascade.ready;
        await measure(
          "  read them cold",
          () => cold.services.reader.open(ownerIn(DEFAULT_SCOPE, "user", "ann")),
          count,
        );
      }
      Deno.removeSync(join(root, ".index"), { recursive: true });
      await using rebuilding = await open(root);
      await measure("  rebuild their catalogue", () => rebuilding.services.cascade.ready, count);
    }
  },

  async edit(root) {
    await using opened = await open(root);
    for (let at = 0; at < 600; at += 20) await remember(opened.client, "ann", at, 20);
    await quiet(opened.client);
    const path = join(folderOf(root, "ann"), "episodes", "episode-2026-05-04.md");
    const original = Deno.readTextFileSync(path);
    const lags: number[] = [];
    for (let take = 0; take < 21; take++) {
      // Work that the last edit caused would read the file again, and find this one early.
      await sleep(300);
      const saved = performance.now();
      Deno.writeTextFileSync(path, original.replace("### Content\n", `### Content\nwalrus${take}x `));
      await until(() => finds(opened.client, `walrus${take}x`), 2);
      lags.push(Math.round(performance.now() - saved));
    }
    console.log(
      `From a save until search finds it: median ${percentile(lags, 0.5)} ms, most ${percentile(lags, 1)} ms`,
    );
  },

  async checkout(root) {
    await using opened = await open(root);
    for (let day = 0; day < 1500; day++) await remember(opened.client, "ann", day, 1, NOON - day * DAY);
    await quiet(opened.client);
    const folder = folderOf(root, "ann");
    const paths = [...markdownFilesIn(folder)].map((path) => join(folder, path));
    for (const path of paths) {
      const text = Deno.readTextFileSync(path);
      Deno.removeSync(path);
      Deno.writeTextFileSync(path, text.replaceAll("heron", "egret"));
    }
    await measure(
      `Take in ${paths.length} replaced files`,
      () => until(async () => !await finds(opened.client, "heron"), 50),
    );
  },

  async owners(root) {
    const count = 10_000;
    {
      await using first = await open(root);
      await remember(first.client, "ann", 0, 2);
    }
    for (let at = 1; at < count; at++) {
      cpSync(folderOf(root, "ann"), folderOf(root, `u${at}`), { recursive: true });
    }
    let opened!: Opened;
    await measure(`Open a root with ${count} new owners`, async () => opened = await open(root));
    await using _closing = opened;
    await opened.services.backfill.routine.stop();
    await measure("  catalogue them", () => opened.services.cascade.ready, count);
    await sleep(1000);
    await measure("  scan them again", () => opened.services.cascade.sync(), count);
  },
};

for (const name of Deno.args.length > 0 ? Deno.args : Object.keys(PARTS)) {
  const root = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "everkeep-" }));
  await PARTS[name](root).finally(() => Deno.remove(root, { recursive: true }));
}
