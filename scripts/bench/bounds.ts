// Loads a server in each of the ways that a limit has to bound, with its memory capped, while a bystander adds and searches.
//
//   deno run -A scripts/bench/bounds.ts [times the usual size = 10] [cap in MB = 1024] [a pattern for the loads' names]
//
// As in a container of that size, V8's heaps get half of the cap, and the server is killed once it is resident beyond it.
// RLIMIT_DATA would not do: it counts the address space that V8 reserves for each worker.

import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { temporaryRoot } from "../../tests/support/process.ts";
import { scriptedModel } from "../../tests/support/scripted_model.ts";
import { inBatches } from "../../src/support/batches.ts";
import { bytesUnder, msOf, percentile, rounded, until, usageOf, waitsDuring } from "./support/measures.ts";
import { chatAt, type Environment, madeUpEmbedder, serve, type Served } from "./support/servers.ts";

const [times, capMb] = [Number(Deno.args[0] ?? 10), Number(Deno.args[1] ?? 1024)];
const MIB = 2 ** 20;
const T0 = Date.UTC(2026, 4, 4);

type Server = Served & { root: string };
type Load = { env?: Environment; run(server: Server): Promise<object> };

const range = (length: number): number[] => Array.from({ length }, (_, at) => at);
const prose = (length: number, seed: number): string =>
  range(Math.ceil(length / 40)).map((at) => `We talked about hive ${seed}-${at} and its bees. `).join("").slice(
    0,
    length,
  );
const turn = (content: string): object => ({ role: "user", content });

async function post({ url }: Server, path: string, body: object | BodyInit): Promise<number> {
  const isRaw = body instanceof FormData || body instanceof ReadableStream || typeof body === "string";
  const response = await fetch(`${url}/api/v2/${path}`, { method: "POST", body: isRaw ? body : JSON.stringify(body) });
  await response.body?.cancel();
  return response.status;
}

function tally(statuses: number[]): { answers: string } {
  const counts = Map.groupBy(statuses.toSorted(), (status) => status).entries();
  return { answers: [...counts.map(([status, { length }]) => `${length} × ${status}`)].join(", ") };
}

async function medianMs(work: (at: number) => Promise<unknown>): Promise<number> {
  const taken = [];
  for (const at of range(15)) taken.push(await msOf(() => work(at)));
  return percentile(taken, 0.5);
}

function upload(server: Server, text: string, project_id = "default"): Promise<number> {
  const form = new FormData();
  for (const [name, value] of Object.entries({ title: "Manual", project_id })) form.set(name, value);
  form.set("file", new File([text], "manual.md"));
  return post(server, "knowledge/documents", form);
}

await using silentModel = scriptedModel(() => sleep(3_600_000, undefined, { ref: false }));
await using echoingModel = scriptedModel(({ name, user }) =>
  name === "reflection" ? { title: "Bees", summary: null, content: user } : undefined
);
await using slowEmbedder = madeUpEmbedder(() => sleep(2000, undefined));
await using quickEmbedder = madeUpEmbedder();

const LOADS: Record<string, Load> = {
  "chunked bodies": {
    async run(server) {
      const [count, allSent, spaces] = [30 * times, Promise.withResolvers<void>(), new Uint8Array(MIB).fill(32)];
      let sent = 0;
      async function* bodyOf(at: number): AsyncGenerator<Uint8Array> {
        yield new TextEncoder().encode(JSON.stringify({ user_id: `user${at}`, messages: [turn("I keep bees.")] }));
        for (const _ of range(30)) yield spaces;
        if (++sent === count) allSent.resolve();
        await allSent.promise;
      }
      return tally(
        await Promise.all(range(count).map((at) => post(server, "memory/add", ReadableStream.from(bodyOf(at))))),
      );
    },
  },
  "silent bodies": {
    async run(server) {
      using sockets = new DisposableStack();
      const head = `POST /api/v2/memory/add HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: ${32 * MIB}\r\n\r\n`;
      for (const _ of range(8 * times)) {
        const socket = sockets.use(await Deno.connect({ port: Number(new URL(server.url).port) }));
        await socket.write(new TextEncoder().encode(head));
      }
      return tally([await upload(server, prose(100_000, 0))]);
    },
  },
  "large messages": {
    async run(server) {
      const messages = JSON.stringify(range(8).map((at) => turn(prose(3.75 * MIB, at))));
      const adding = range(4 * times).map((at) =>
        post(server, "memory/add", `{"user_id":"u${at}","messages":${messages}}`)
      );
      return tally(await Promise.all(adding));
    },
  },
  "a profile's keys": {
    async run(server) {
      const data = {
        category: "a",
        description: "b",
        ...Object.fromEntries(range(20_000 * times).map((at) => [`k${at}`, 1])),
      };
      const operations = [{ action: "add", type: "explicit_info", data }];
      return tally([await post(server, "memory/edit", { user_id: "ann", operations })]);
    },
  },
  "a large library": {
    env: quickEmbedder.env,
    async run(server) {
      const manual = (at: number): string =>
        range(1000).map((part) => `# Part ${part}\n\nHive ${at}-${part}.\n`).join("\n");
      const statuses = [];
      for (const at of range(5 * times)) statuses.push(await upload(server, manual(at)));
      const [full, empty] = [
        await medianMs((at) => upload(server, `Line ${at}.`)),
        await medianMs((at) => upload(server, `Line ${at}.`, "empty")),
      ];
      return { ...tally(statuses), result: `a line takes ${full} ms, and ${empty} in an empty one` };
    },
  },
  "open sessions": {
    env: { ...quickEmbedder.env, EVEROS_BOUNDARY_DETECTION__IDLE_SECONDS: "86400" },
    async run(server) {
      const say = (user_id: string, session_id: string, content: string): Promise<number> =>
        post(server, "memory/add", { user_id, session_id, messages: [turn(content)] });
      const statuses = [];
      for (const batch of inBatches(range(10_000 * times), 100)) {
        statuses.push(...await Promise.all(batch.map((at) => say("ann", `s${at}`, `Note ${at} on bees.`))));
      }
      const [many, one] = [await addAndSearch("ann"), await addAndSearch("bob")];
      return { ...tally(statuses), result: `an add and a search take ${many} ms, and ${one} with one session` };

      function addAndSearch(user_id: string): Promise<number> {
        return medianMs(async (at) => {
          await say(user_id, "s0", `Honey ${at}.`);
          await server.client.search({ user_id, query: "honey", method: "keyword" });
        });
      }
    },
  },
  "a large group": {
    env: quickEmbedder.env,
    async run(server) {
      const addOf = (senders: number, batch: number): object => ({
        session_id: "party",
        messages: range(500).map((at) => (
          {
            ...turn("I will bring the salad on Friday."),
            sender_id: `u${at % senders}`,
            timestamp: T0 + 500 * batch + at,
          }
        )),
      });
      const statuses = [await post(server, "memory/add", addOf(500, 0))];
      for (const batch of range(3)) statuses.push(await post(server, "memory/add", addOf(10 * times, batch)));
      return {
        ...tally(statuses),
        result: `${rounded(bytesUnder(server.root, /\.md$/) / MIB)} MB for ${10 * times} senders`,
      };
    },
  },
  "a hanging model": {
    env: chatAt(silentModel.settings),
    async run(server) {
      const waits = await Promise.all(
        range(10 * times).map(async (at) => {
          await post(server, "memory/add", { user_id: `u${at}`, messages: [turn("I keep bees.")] });
          return await msOf(() => server.client.flush({ user_id: `u${at}` }));
        }),
      );
      return { result: `the longest of ${waits.length} flushes takes ${percentile(waits, 1)} ms` };
    },
  },
  reflection: {
    env: chatAt(echoingModel.settings),
    async run(server) {
      for (const at of range(15 * times)) {
        await post(server, "memory/add", {
          user_id: "ann",
          messages: [turn(`Day ${at}. ${"We talked about bees. ".repeat(900)}`)],
        });
        await server.client.flush({ user_id: "ann" });
      }
      const isIdle = async (): Promise<boolean> => {
        const { queued, running } = (await server.client.health()).ome;
        return queued + running === 0;
      };
      await until(isIdle);
      const before = echoingModel.calls.length;
      await post(server, "ome/trigger", { name: "reflect_episodes", force: true });
      await until(isIdle);
      const calls = echoingModel.calls.slice(before);
      return {
        result: `${calls.length} calls with ${calls.reduce((sum, { user }) => sum + user.length, 0)} characters`,
      };
    },
  },
  "a slow embedder": {
    env: slowEmbedder.env,
    async run(server) {
      const statuses = [];
      for (const at of range(60 * times)) {
        const messages = range(500).map((line) => turn(`Note ${at}-${line} on bees.`));
        statuses.push(await post(server, "memory/add", { user_id: `u${at % 50}`, session_id: `s${at}`, messages }));
      }
      return { ...tally(statuses), result: `${(await server.client.health()).index.pending_vectors} vectors pending` };
    },
  },
  "signed uploads": {
    env: { EVEROS_MULTIMODAL__MAX_STORED_UPLOAD_BYTES: String(1024 * MIB) },
    async run(server) {
      const file = new File([new Uint8Array(50 * MIB)], "a.txt");
      const statuses = await Promise.all(
        range(3 * times).map(async (at) => {
          const objectList = [{ fileId: String(at), fileName: "a.txt", fileType: "file" }];
          const signing = await fetch(`${server.url}/api/v2/object/sign`, {
            method: "POST",
            body: JSON.stringify({ objectList }),
          });
          const { url } = (await signing.json()).result.data.objectList[0].objectSignedInfo;
          const form = new FormData();
          form.set("file", file);
          return await post(server, url.split("/api/v2/")[1], form);
        }),
      );
      return { ...tally(statuses), result: `${rounded(bytesUnder(server.root, /uploads/) / MIB)} MB kept of 1,024` };
    },
  },
  "large documents": {
    env: quickEmbedder.env,
    async run(server) {
      const text = prose(MIB, 0);
      return tally(await Promise.all(range(4 * times).map(() => upload(server, text))));
    },
  },
};

async function measure({ env, run }: Load): Promise<object> {
  using root = temporaryRoot();
  await using server = {
    ...await serve(root.path, { ...env, DENO_V8_FLAGS: `--max-old-space-size=${capMb / 2}` }),
    root: root.path,
  };
  let peakMb = 0;
  const capping = setInterval(() => {
    if (existsSync(`/proc/${server.pid}/fd/0`)) peakMb = Math.max(peakMb, usageOf(server.pid).peakMb || 0);
    if (peakMb > capMb) server.stop("SIGKILL");
  }, 50);
  using _ = { [Symbol.dispose]: () => clearInterval(capping) };
  const bystander = async (): Promise<void> => {
    await server.client.search({ user_id: "bystander", query: "tea", method: "keyword" });
  };
  await server.client.add({ user_id: "bystander", messages: [{ role: "user", content: "I drink tea." }] });
  await server.client.search({ user_id: "bystander", query: "tea" });
  const before = usageOf(server.pid).residentMb;
  const loading = run(server);
  try {
    const waits = await waitsDuring(loading, () => bystander().then(() => sleep(50)));
    return {
      ...await loading,
      "peak MB": peakMb,
      "growth MB": peakMb - before,
      "longest wait ms": percentile(waits, 1) - 50,
    };
  } catch (error) {
    Deno.exitCode = 1;
    return { failed: `${error}`, "peak MB": peakMb, log: server.log().replace(/^.*"Answered".*\n/gm, "").slice(-1000) };
  }
}

for (const [name, load] of Object.entries(LOADS)) {
  if (new RegExp(Deno.args[2] ?? "").test(name)) console.log(name, await measure(load));
}
Deno.exit();
