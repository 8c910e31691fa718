// deno-lint-ignore-file no-explicit-any
import assert from "node:assert/strict";
import { spawnServer } from "../../support/process.ts";

/** One server process of a deployment, called over HTTP. */
export async function spawnNode(root: string, databaseUrl: string, env: Record<string, string> = {}, main?: URL) {
  const server = await spawnServer(root, { EVEROS_DATABASE__URL: databaseUrl, ...env }, main?.href);

  async function request(path: string, body?: unknown, init: RequestInit = {}): Promise<{ status: number; body: any }> {
    const response = await fetch(server.url + path, {
      ...body === undefined ? {} : { method: "POST", body: JSON.stringify(body) },
      ...init,
    }).catch((cause) => {
      throw new Error(`The node did not answer. Its log ends:\n${server.log().slice(-3000)}`, { cause });
    });
    return { status: response.status, body: await response.json() };
  }
  const post = (verb: string, body: unknown, init?: RequestInit) => request(`/api/v2/memory/${verb}`, body, init);

  return {
    ...server,
    request,
    post,
    /** For a call that has to succeed. Returns its `data`. */
    async call(verb: string, body: unknown) {
      const reply = await post(verb, body);
      assert.ok(reply.status < 300, `${verb} answered ${reply.status}: ${reply.body.error?.message}`);
      return reply.body.data;
    },
    pause: () => Deno.kill(server.pid, "SIGSTOP"),
    resume: () => Deno.kill(server.pid, "SIGCONT"),
  };
}

export type Node = Awaited<ReturnType<typeof spawnNode>>;

/** Starts nodes all at once, as an orchestrator would. */
export async function spawnNodes(count: number, ...args: Parameters<typeof spawnNode>) {
  await using started = new AsyncDisposableStack();
  const starting = Array.from({ length: count }, async () => started.use(await spawnNode(...args)));
  await Promise.allSettled(starting);
  const nodes = await Promise.all(starting);
  const running = started.move();
  return Object.assign(nodes, { [Symbol.asyncDispose]: () => running.disposeAsync() });
}
