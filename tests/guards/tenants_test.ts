// Made from the route table, so a new route is covered without anyone remembering to. If a route fails for want of
// a value that fits, name that value in `plantVictim`.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { OPERATIONS } from "../../src/operations/mod.ts";
import type { AnyOperation } from "../../src/operations/operation.ts";
import { keyFor } from "../support/keys.ts";
import { sampleRequests } from "../support/sample_requests.ts";
import { scriptedModel } from "../support/scripted_model.ts";
import { DAY, said, T0, TestServer } from "../support/server.ts";

const SECRET = "zebrafish";
const OTHER_SCOPE = { appId: "rival", projectId: "default" };
const operations = Object.entries<AnyOperation>(OPERATIONS).filter(([, { access }]) => access !== "public");

/** Gives the default scope one of everything, and returns the values by which a request can name them. */
async function plantVictim(server: TestServer) {
  const api = async (method: string, path: string, body?: unknown) =>
    (await server.request(method, `/api/v2${path}`, body)).data;
  const note = (text: string) => new File([`# Pets\n${text}\n`], "pets.md", { type: "text/markdown" });

  await server.remember("annschat", [said("ann", `My pet is a ${SECRET}.`, T0, { message_id: "annsmessage" })]);
  const queued = await server.post("add", {
    session_id: "annschat",
    messages: [said("ann", `My pet ${SECRET} is ill.`, T0 + DAY)],
    async_mode: true,
  });
  const form = new FormData();
  form.set("title", `Pet ${SECRET}`);
  form.set("file", note(SECRET));
  const { doc_id } = await api("POST", "/knowledge/documents", form);
  const { id: kb_id } = await api("POST", "/knowledge_bases", { name: SECRET });
  const { id: category_id } = await api("POST", `/knowledge_bases/${kb_id}/categories`, { name: SECRET });
  await api("POST", `/knowledge_bases/${kb_id}/documents`, {
    title: SECRET,
    category_id,
    content: { type: "text", text: `# Pets\n${SECRET}` },
  });
  await server.settled();
  const { documents: [{ id: baseDocument }] } = await api("GET", `/knowledge_bases/${kb_id}/documents`);
  const [{ id: memory_id }] = await server.episodes("ann");
  const { items: [{ run_id }] } = await api("GET", "/ome/runs?strategy=extract_episode");

  const known = {
    ...{ user_id: "ann", session_id: "annschat", message_id: "annsmessage", memory_id, memory_ids: [memory_id] },
    ...{
      task_id: queued.body.request_id,
      run_id,
      kb_id,
      category_id,
      query: "pet",
      filters: { session_id: "annschat" },
    },
    ...{ messages: [said("bob", "Hello")], patch: { subject: "intruder" }, file: note("intruder"), title: "intruder" },
    ...{
      content: { type: "text", text: "intruder" },
      name: "reflect_episodes",
      transfer: "0".repeat(32),
      confirm: true,
    },
    operations: [{ action: "add", type: "explicit_info", data: { category: "intruder", description: "intruder" } }],
  };
  return ({ path }: AnyOperation) => {
    const id = path.startsWith("/knowledge_bases") ? baseDocument : doc_id;
    return { ...known, doc_id: id, topic_id: `${id}_1` };
  };
}

async function victimState(server: TestServer) {
  await server.settled();
  const scope = join(server.root, "default_app");
  const files = readdirSync(scope, { recursive: true }).map(String).filter((path) =>
    path.endsWith(".md") && !path.includes("bob")
  );
  const { sql } = server.services.database;
  return {
    files: files.sort().map((path) => [path, Deno.readTextFileSync(join(scope, path))])
      .filter(([, text]) => !text.includes("\nowner_id: bob\n")),
    buffered: await sql.selectFrom("cell_messages").select("body").where("body", "like", "%annschat%").where(
      "body",
      "like",
      `%${SECRET}%`,
    ).execute(),
    open: (await server.services.sessions.openCell({ appId: "default", projectId: "default", id: "annschat" }))
      ?.messages,
  };
}

Deno.test("no route shows or changes anything of another tenant's, with their key or with none", async () => {
  await using model = scriptedModel();
  await using server = await TestServer.start({ llm: model.settings });
  const knownTo = await plantVictim(server);
  const before = await victimState(server);
  const intruders = [
    { headers: {}, own: {} },
    { ...await keyFor(server, { access: "admin", scope: OTHER_SCOPE }), own: { app_id: OTHER_SCOPE.appId } },
    { ...await keyFor(server, { access: "admin", owner: { track: "user", id: "bob" } }), own: { user_id: "bob" } },
  ];

  for (const [name, operation] of operations) {
    const known = knownTo(operation);
    const hidden = [SECRET, known.session_id, known.memory_id, known.task_id, known.run_id, known.kb_id, known.doc_id];
    for (const { headers, own } of intruders) {
      // Each tries the victim's ids as they are, and beside a scope or an owner of its own.
      for (
        const { method, path, body } of [known, { ...known, ...own }].flatMap((values) =>
          sampleRequests(operation, values)
        )
      ) {
        const reply = await server.request(method, path, body, headers);
        const asked = `${name} ${path} ${JSON.stringify(body)}`;
        assert.ok(reply.status < 500, `${asked} answered ${reply.status}`);
        if (!("authorization" in headers)) assert.equal(reply.status, operation.withoutAccess ? 200 : 401, asked);
        assert.deepEqual(
          hidden.filter((text) => JSON.stringify(reply.body).includes(text) && !asked.includes(text)),
          [],
          asked,
        );
      }
      // What an intruder adds under the victim's ids is their own, and would look like a leak.
      if (name === "add") await server.post("delete", { user_id: "ann", ...own }, headers);
    }
  }
  assert.deepEqual(await victimState(server), before);
});

Deno.test("those same requests are well formed and do reach the victim, given the right key", async () => {
  await using model = scriptedModel();
  await using server = await TestServer.start({ llm: model.settings });
  const knownTo = await plantVictim(server);
  const reads = operations.filter(([, { access }]) => access === "read");
  const revealing = new Set<string>();
  for (const [name, operation] of operations) {
    const requests = sampleRequests(operation, knownTo(operation));
    if (operation.access !== "read") {
      const isValid = requests.some(({ body }) =>
        body instanceof FormData || operation.path.includes("{") || !body || operation.input.safeParse(body).success
      );
      assert.ok(isValid, `no sample request for ${name} is valid`);
      continue;
    }
    const replies = await Promise.all(requests.map(({ method, path, body }) => server.request(method, path, body)));
    assert.ok(
      replies.some(({ status }) => status === 200),
      `${name} answered ${JSON.stringify(replies.at(-1)?.error)}`,
    );
    if (replies.some(({ body }) => JSON.stringify(body).includes(SECRET))) revealing.add(name);
  }
  assert.ok(revealing.size > reads.length / 2, [...revealing].join());
});

Deno.test("routes outside the table need a key too", async () => {
  await using server = await TestServer.start();
  const { headers } = await keyFor(server, { access: "admin", scope: OTHER_SCOPE });
  for (const [method, path] of [["GET", "/metrics"], ["GET", "/openapi.json"], ["POST", "/mcp"], ["GET", "/nothing"]]) {
    assert.equal((await server.request(method, path)).status, 401, path);
  }
  assert.equal((await server.request("GET", "/metrics", undefined, headers)).status, 403);
});
