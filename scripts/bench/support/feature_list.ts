// What `features.ts` times. Those that read come first, and those that erase last.

import { join } from "node:path";
import type { Client, Input } from "../../../src/client/mod.ts";
import { runCli } from "../../../tests/support/process.ts";
import { chatLog, handbook, question, sentence, turns } from "./invented.ts";
import { quiet } from "./servers.ts";

const MESSAGES_A_SECTION = 20;
const user_id = "ann";

interface Setting {
  client: Client;
  root: string;
  /** A folder for inputs and outputs. */
  files: string;
  /** How many messages Ann has. */
  size: number;
}

export interface Stage extends Setting {
  memory_id: string;
  doc_id: string;
  kb_id: string;
  book: string;
  takes: number;
}

/** `take` differs on every call, so that nothing is answered as a repeat. */
type Feature = (stage: Stage, take: number) => Promise<unknown>;

export async function furnish(setting: Setting): Promise<Stage> {
  const { client, size } = setting;
  const book = handbook(size / MESSAGES_A_SECTION, 4);
  const { doc_id } = await upload(client, book);
  const { id: kb_id } = await client.createBase({ name: "Handbooks" });
  await addToBase(client, kb_id, book);
  await quiet(client);
  await client.search(asked(0));
  const { episodes: [{ id: memory_id }] } = await client.get({ user_id, memory_type: "episode" });
  return { ...setting, memory_id, doc_id, kb_id, book, takes: 0 };
}

function upload(client: Client, book: string): ReturnType<Client["uploadDocument"]> {
  return client.uploadDocument({ title: "Handbook", file: new File([book], "handbook.md") });
}

async function addToBase(client: Client, kb_id: string, text: string): Promise<void> {
  const { task_id } = await client.addBaseDocument({ kb_id, title: "Handbook", content: { type: "text", text } });
  await client.waitForTask(task_id);
}

function exchange(take: number): Input<"add"> {
  return { session_id: `take${take}`, messages: turns(user_id, 0, 2, 1e6 + 2 * take) };
}

function asked(take: number): { user_id: string; query: string } {
  return { user_id, query: question(take) };
}

async function http({ client }: Stage, path: string, body?: object): Promise<string> {
  const headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };
  const init = { method: "POST", headers: { ...headers, "x-everos-user-id": user_id }, body: JSON.stringify(body) };
  return await (await client.request(path, body && init)).text();
}

async function tool(stage: Stage, name: string, input: object): Promise<void> {
  const call = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: input } };
  const reply = await http(stage, "/mcp", call);
  const { result } = JSON.parse(reply);
  if (!result || result.isError) throw new Error(`${name} failed: ${reply}`);
}

/** A turn of a chat that has `earlier` messages, through the proxy. */
function proxied(stage: Stage, path: string, take: number, earlier = 0): Promise<string> {
  const history = turns(user_id, 0, earlier, 2e6).map(({ role, content }) => ({ role, content }));
  const messages = [...history, { role: "user", content: question(take) }];
  return http(stage, path, { model: "m", stream: true, [path.endsWith("responses") ? "input" : "messages"]: messages });
}

async function cli({ root }: Stage, ...args: string[]): Promise<void> {
  const { code, stdout, stderr } = await runCli([...args, "--root", root]);
  if (code !== 0) throw new Error(`${args[0]} failed: ${stdout}${stderr}`);
}

/** The requests of one of the console's pages, which it sends together. */
function page(...paths: string[]): Feature {
  return (stage) => Promise.all(paths.map((path) => http(stage, path)));
}

function episode({ memory_id }: Stage): { memory_type: "episode"; memory_id: string } {
  return { memory_type: "episode", memory_id };
}

export const FEATURES: Record<string, Feature> = {
  "HTTP search": (stage, take) => http(stage, "/api/v2/memory/search", asked(take)),
  "HTTP recall": (stage, take) => http(stage, "/api/v2/memory/recall", asked(take)),
  "HTTP get": (stage) => http(stage, "/api/v2/memory/get", { user_id, memory_type: "episode" }),
  "HTTP health": page("/health"),
  "HTTP metrics": page("/metrics"),
  "client search": ({ client }, take) => client.search(asked(take)),
  "client search, keyword": ({ client }, take) => client.search({ ...asked(take), method: "keyword" }),
  "client search, vector": ({ client }, take) => client.search({ ...asked(take), method: "vector" }),
  "client search, filtered": ({ client }, take) => client.search({ ...asked(take), filters: { session_id: "ann-0" } }),
  "client recall": ({ client }, take) => client.recall(asked(take)),
  "client get": ({ client }) => client.get({ user_id, memory_type: "episode" }),
  "client facts": ({ client }) => client.listFacts({ user_id }),
  "client tasks": ({ client }) => client.listTasks(),
  "client knowledge search": ({ client }, take) => client.searchKnowledge({ query: question(take) }),
  "client base search": ({ client, kb_id }, take) => client.searchBase({ kb_id, query: question(take) }),
  "MCP recall": (stage, take) => tool(stage, "recall", { query: question(take) }),
  "MCP search_memory": (stage, take) => tool(stage, "search_memory", { query: question(take) }),
  "MCP list_memories": (stage) => tool(stage, "list_memories", {}),
  "MCP get_profile": (stage) => tool(stage, "get_profile", {}),
  "MCP search_knowledge": (stage, take) => tool(stage, "search_knowledge", { query: question(take) }),
  "MCP recall_agent_experience": (stage, take) => tool(stage, "recall_agent_experience", { task: question(take) }),
  "console owners": page("/api/v2/owners?search=nobody", "/api/v2/scopes"),
  "console overview": page("/api/v2/owners", "/health", "/api/v2/traffic"),
  "console runs": page("/api/v2/ome/runs", "/api/v2/ome/strategies"),
  "console knowledge": page("/api/v2/knowledge_bases", "/api/v2/knowledge/documents"),
  "console reference": page("/openapi.json"),
  "console search": (stage, take) => http(stage, "/api/v2/memory/recall", { ...asked(take), explain: true }),
  "console page": page("/console", "/console/main.js", "/console/style.css"),
  "console memory": (stage) => http(stage, "/api/v2/memory/provenance", episode(stage)),
  "console document": async ({ client, doc_id }) =>
    Promise.all((await client.getDocument({ doc_id })).topics.map(({ topic_id }) => client.getTopic({ topic_id }))),
  "CLI search": (stage, take) => cli(stage, "search", question(take), "--user", user_id),
  "CLI recall": (stage, take) => cli(stage, "recall", question(take), "--user", user_id),
  "CLI runs": (stage) => cli(stage, "runs"),
  "CLI doctor": (stage) => cli(stage, "doctor"),
  "CLI export": (stage, take) => cli(stage, "export", join(stage.files, `export${take}`), "--user", user_id),
  "CLI backup": (stage, take) => cli(stage, "backup", join(stage.files, `backup${take}`)),
  "CLI cascade sync": (stage) => cli(stage, "cascade", "sync"),
  "client rebuild": ({ client }) => client.cascadeRebuild(),

  "HTTP add": (stage, take) => http(stage, "/api/v2/memory/add", exchange(take)),
  "client add": ({ client }, take) => client.add(exchange(take)),
  "client add, queued": ({ client }, take) => client.add({ ...exchange(take), async_mode: true }),
  "client add, deferred": ({ client }, take) => client.add({ ...exchange(take), defer_extraction: true }),
  "client add and flush": ({ client }, take) =>
    client.add(exchange(take)).then(() => client.flush({ session_id: `take${take}` })),
  "client add and search": ({ client }, take) => client.add(exchange(take)).then(() => client.search(asked(take))),
  "MCP add_memory": (stage, take) => tool(stage, "add_memory", { user_message: sentence(1e6 + take) }),
  "MCP record_trajectory": (stage, take) =>
    tool(stage, "record_trajectory", {
      messages: exchange(take).messages.map(({ role, content }) => ({ role, content })),
    }),
  "proxy chat completion": (stage, take) => proxied(stage, "/v1/chat/completions", take),
  "proxy chat completion, long chat": (stage, take) => proxied(stage, "/v1/chat/completions", take, stage.size / 10),
  "proxy response": (stage, take) => proxied(stage, "/v1/responses", take),
  "proxy Anthropic message": (stage, take) => proxied(stage, "/v1/messages", take),
  "CLI add": (stage, take) => cli(stage, "add", sentence(1e6 + take), "--user", user_id),
  "client update": (stage, take) => stage.client.update({ ...episode(stage), patch: { episode: sentence(take) } }),
  "MCP correct_memory": (stage, take) =>
    tool(stage, "correct_memory", { memory_id: stage.memory_id, text: sentence(take) }),
  "client tag": ({ client, memory_id }, take) =>
    client.replaceTags({ memory_type: "episode", memory_ids: [memory_id], tags: [`t${take}`] }),
  "client feedback": (stage) => stage.client.feedback({ ...episode(stage), rating: "positive" }),
  "client knowledge upload": ({ client, book }) => upload(client, book),
  "client knowledge replace": ({ client, doc_id, book }) =>
    client.replaceDocument({ doc_id, title: "Handbook", file: new File([book], "handbook.md") }),
  "client base upload": ({ client, kb_id, book }) => addToBase(client, kb_id, book),
  "CLI import": async (stage, take) => {
    const path = join(stage.files, "chats.jsonl");
    await Deno.writeTextFile(path, chatLog(`user${take}`, stage.size));
    await cli(stage, "import", path);
  },

  "client knowledge delete": async ({ client }) => {
    const { documents: [document] } = await client.listDocuments();
    await client.deleteDocument({ doc_id: document?.doc_id ?? (await upload(client, "Short")).doc_id });
  },
  "MCP forget_memory": async (stage) => {
    const { episodes } = await stage.client.get({ user_id, memory_type: "episode", sort_order: "asc", page_size: 1 });
    await tool(stage, "forget_memory", { memory_id: episodes[0].id });
  },
  "CLI forget": (stage) => cli(stage, "forget", "--user", user_id),
};
