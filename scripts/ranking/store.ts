import { setTimeout as sleep } from "node:timers/promises";
import { type Everkeep, openEverkeep } from "../../src/everkeep.ts";
import { createHandler } from "../../src/interfaces/http/app.ts";
import { sourceKind } from "../../src/memory/kinds/mod.ts";
import { type Owner, ownerIn } from "../../src/memory/owner.ts";
import type { Embedder } from "../../src/providers/models/embedder.ts";
import type { Searcher } from "../../src/search/retrieve.ts";
import { Shard } from "../../src/search/shards/shard.ts";
import { MemoryBudget } from "../../src/store/memory_budget.ts";
import { settingsSchema } from "../../src/support/settings/schema.ts";
import type { Conversation } from "./conversations.ts";

export interface Store extends AsyncDisposable {
  services: Everkeep;
  /** Calls `/api/v2/memory/<verb>` in process, and returns its `data`. */
  call<Data>(verb: string, body: object): Promise<Data>;
  loadModels(): Promise<void>;
  /** Its index, in this thread. */
  searcherOf(conversation: Conversation): Promise<Searcher>;
  /** Adds and flushes each session, as a client would, and waits for the vectors. */
  remember(conversations: Conversation[]): Promise<void>;
}

/** An Everkeep with default settings. A root that is named is kept, so the next run has nothing to embed. */
export async function openStore(keptRoot?: string, embedder?: Embedder): Promise<Store> {
  const root = keptRoot ?? await Deno.makeTempDir({ prefix: "everkeep-ranking-" });
  const services = await openEverkeep({ root, embedder, settings: settingsSchema.parse({}) });
  const handler = createHandler(services);
  const { indexes } = services;
  const shard = new Shard(
    { ...indexes.setupOf(0), budget: MemoryBudget.of(Infinity, 1).shared },
    {},
    () => indexes.host,
  );

  async function call<Data>(verb: string, body: object): Promise<Data> {
    const url = `http://127.0.0.1/api/v2/memory/${verb}`;
    const { data, error } = await (await handler(new Request(url, { method: "POST", body: JSON.stringify(body) })))
      .json();
    if (error) throw new Error(`${verb} failed: ${error.message}`);
    return data;
  }

  async function remember(conversations: Conversation[]): Promise<void> {
    for (const conversation of conversations) {
      const owner = ownerOf(conversation);
      if ((await services.reader.open(owner)).count(sourceKind) > 0) continue;
      for (const [at, messages] of conversation.sessions.entries()) {
        const session = { project_id: owner.projectId, session_id: `session-${at}` };
        await call("add", { ...session, messages });
        await call("flush", session);
      }
    }
    while (await services.backfill.pending() > 0) await sleep(200);
  }

  /** A query does not wait long for its model to load, and would then be measured without it. */
  async function loadModels(): Promise<void> {
    while (!await services.embedder.encodeQuery("Привет, мир").catch(() => null)) await sleep(200);
  }

  return {
    loadModels,
    services,
    call,
    remember,
    searcherOf: async (conversation) =>
      await shard.searcherOf(ownerOf(conversation), await indexes.ticketFor(ownerOf(conversation))),
    async [Symbol.asyncDispose]() {
      await shard.close();
      await services.close();
      if (!keptRoot) await Deno.remove(root, { recursive: true });
    },
  };
}

/** Each conversation has its own project, and belongs to its first speaker. */
export function ownerOf({ set, number, sessions }: Conversation): Owner {
  const speaker = sessions[0][0].sender_id;
  // An invented person's number changes when another is added, which would leave a kept root of no use.
  const projectId = `${set.toLowerCase()}-${set === "Everyday" ? speaker : number}`;
  return ownerIn({ appId: "default", projectId }, "user", speaker);
}
