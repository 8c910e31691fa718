// Made from the route table, so a new route is covered without anyone remembering to. If a route fails for want of
// a value that fits, name that value in `plantVictim`.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import type { Route } from "../../src/interfaces/http/route.ts";
import { ROUTES } from "../../src/interfaces/http/routes.ts";
import { formWith } from "../support/files.ts";
import { keyFor } from "../support/keys.ts";
import { sampleRequests } from "../support/sample_requests.ts";
import { scriptedModel } from "../support/scripted_model.ts";
import { DAY, said, T0, TestServer } from "../support/server.ts";

const SECRET = "zebrafish";
const OTHER_SCOPE = { appId: "rival", projectId: "default" };
const ANN = { track: "user", id: "ann" } as const;
const operations = Object.entries(ROUTES).filter(([, { access }]) => access !== "public");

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
  const { id: kb_id } = await api("POST", "/knowledge_bases", { name: SECRET, owner_id: "ann" });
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

  const transfer = "0".repeat(32);
  await api("POST", "/transfers/export", { transfer, user_id: "ann" });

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
      transfer,
      quote: "My pet",
      confirm: true,
    },
    operations: [{ action: "add", type: "explicit_info", data: { category: "intruder", description: "intruder" } }],
  };
  return ({ path }: Route) => {
    const id = path.includes("/knowledge_bases") ? baseDocument : doc_id;
    return {
      ...known,
      ...path.endsWith("/update_message") && { content: "intruder" },
      doc_id: id,
      topic_id: `${id}_1`,
    };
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
      .filter(([, text]) => !/\nowner_id: bob\n|\nowner_type: agent\n/.test(text)),
    transfers: readdirSync(server.services.folders.transfer()),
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
    // The victim's id, on another track and in another scope.
    { ...await keyFor(server, { access: "admin", owner: { track: "agent", id: "ann" } }), own: { agent_id: "ann" } },
    { ...await keyFor(server, { scope: OTHER_SCOPE, owner: ANN }), own: { app_id: OTHER_SCOPE.appId } },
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
        const asked = `${name} ${path} ${JSON.stringify(body instanceof FormData ? [...body] : body)}`;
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
      if (name === "uploadDocument") {
        const path = `/api/v2/knowledge/documents/${known.doc_id}?${new URLSearchParams(
          own as Record<string, string>,
        )}`;
        await server.request("DELETE", path, undefined, headers);
      }
    }
  }

  // A key to everything is still held to its access.
  const [reader, writer] = [
    await keyFor(server, { access: "read", scope: null }),
    await keyFor(server, { scope: null }),
  ];
  for (const [name, operation] of operations.filter(([, { access }]) => access !== "read")) {
    for (const { headers } of operation.access === "admin" ? [reader, writer] : [reader]) {
      const statuses = new Set<number>();
      for (const { method, path, body } of sampleRequests(operation, knownTo(operation))) {
        statuses.add((await server.request(method, path, body, headers)).status);
      }
      statuses.delete(422);
      assert.deepEqual([...statuses], [403], name);
    }
  }
  assert.deepEqual(await victimState(server), before);
});

Deno.test("an upload is for its signer, and a base for its owner, until they are erased", async () => {
  await using server = await TestServer.start();
  const [ann, bob, namesake, rival, backend] = await Array.fromAsync(
    [
      { owner: ANN },
      { owner: { track: "user", id: "bob" } },
      { owner: { track: "agent", id: "ann" } },
      { scope: OTHER_SCOPE },
      {},
    ] as const,
    async (grant) => (await keyFor(server, grant)).headers,
  );
  const api = (key: Record<string, string>, method: string, path: string, body?: unknown) =>
    server.request(method, `/api/v2${path}`, body, key);
  const objectList = [{ fileId: "a", fileName: "note.txt", fileType: "file" }];
  const [{ objectKey, objectSignedInfo }] =
    (await api(ann, "POST", "/object/sign", { objectList })).body.result.data.objectList;
  await server.request("POST", objectSignedInfo.url.replace("http://127.0.0.1", ""), formWith("note.txt", SECRET));
  const content = { type: "doc", uri: objectKey };
  const use = async (key: Record<string, string>, user_id: string, app_id = "default") =>
    (await server.post("add", { app_id, user_id, messages: [{ role: "user", content: [content] }] }, key)).status;
  assert.deepEqual([await use(bob, "bob"), await use(rival, "bob", "rival"), await use(backend, "cat")], [
    415,
    415,
    200,
  ]);

  const outcomeFor = async (key: Record<string, string>) => {
    const { id } = (await api(key, "POST", "/knowledge_bases", { name: "Notes" })).data;
    const { task_id } = (await api(key, "POST", `/knowledge_bases/${id}/documents`, { title: "Note", content })).data;
    await server.settled();
    return (await api(key, "GET", `/tasks/${task_id}`)).data.status;
  };
  assert.deepEqual([await outcomeFor(ann), await outcomeFor(namesake)], ["success", "failed"]);
  const owners = async (key: Record<string, string>) =>
    (await api(key, "GET", "/knowledge_bases")).data.knowledge_bases.map(({ owner_type }: never) => owner_type).sort();
  assert.deepEqual(await Promise.all([ann, namesake, bob].map(owners)), [["user"], ["agent"], []]);

  await server.post("delete", { user_id: "ann" }, ann);
  assert.deepEqual([await owners(backend), await use(backend, "dan")], [["agent"], 415]);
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

Deno.test("every route that reads memory first erases what has expired", () => {
  const reads = operations.filter(([, { access, path }]) => access === "read" && path.includes("/memory/"));
  assert.ok(reads.length > 5);
  assert.deepEqual(reads.filter(([, route]) => !route.showsConversations).map(([name]) => name), []);
});

Deno.test("routes outside the table need a key too", async () => {
  await using server = await TestServer.start();
  const { headers } = await keyFor(server, { access: "admin", scope: OTHER_SCOPE });
  for (const [method, path] of [["GET", "/metrics"], ["GET", "/openapi.json"], ["POST", "/mcp"], ["GET", "/nothing"]]) {
    assert.equal((await server.request(method, path)).status, 401, path);
  }
  assert.equal((await server.request("GET", "/metrics", undefined, headers)).status, 403);
});
