// deno-lint-ignore-file no-explicit-any
import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { createKey } from "../../src/store/keys/key_file.ts";
import { editFile } from "../support/edits.ts";
import { assertGone } from "../support/erasing.ts";
import { fixture, formWith } from "../support/files.ts";
import { keyFor } from "../support/keys.ts";
import { scriptedModel } from "../support/scripted_model.ts";
import { eventually, TestServer } from "../support/server.ts";

const HANDBOOK =
  "Welcome aboard.\n## Leave\nAsk first.\n### Holidays\nStaff get 25 days.\n## Expenses\nSubmit receipts monthly.\n";

function space(server: TestServer, method: string, path: string, body?: unknown) {
  return server.request(method, `/api/v2/knowledge${path}`, body);
}

async function upload(server: TestServer, text = HANDBOOK, fields: Record<string, string> = {}) {
  const { status, data, error } = await space(
    server,
    "POST",
    "/documents",
    formWith("handbook.md", text, { title: "Handbook", ...fields }),
  );
  assert.equal(status, 201, error?.message);
  return data;
}

async function topicsOf(server: TestServer, id: string): Promise<any[]> {
  const { topics } = (await space(server, "GET", `/documents/${id}`)).data;
  return await Promise.all(
    topics.map(async ({ topic_id }: any) => (await space(server, "GET", `/topics/${topic_id}`)).data),
  );
}

async function found(server: TestServer, query: string, more: object = {}) {
  return (await space(server, "POST", "/search", { query, method: "keyword", ...more })).data.hits.map((hit: any) =>
    hit.topic_name
  );
}

Deno.test("headings become topics that hold all the text, and are found by search and recall in their scope only", async () => {
  await using server = await TestServer.start();
  const { doc_id, category_id, md_path, original_file_path } = await upload(
    server,
    `\ufeff${HANDBOOK.replaceAll("\n", "\r\n")}`,
  );
  const topics = await topicsOf(server, doc_id);
  assert.deepEqual(topics.map(({ topic_path }) => topic_path), [
    "Handbook > Handbook",
    "Handbook > Leave",
    "Handbook > Leave > Holidays",
    "Handbook > Expenses",
  ]);
  assert.deepEqual([topics[2].parent_topic_id, topics[1].children_topic_ids], [`${doc_id}_2`, [`${doc_id}_3`]]);
  assert.equal(topics.map(({ content }) => content).join(""), HANDBOOK);
  assert.deepEqual([category_id, original_file_path], ["Others", join(md_path, "_original", "handbook.md")]);
  assert.equal((await space(server, "GET", "/categories")).data.categories.at(-1).document_count, 1);

  assert.deepEqual(await found(server, "receipts"), ["Expenses"]);
  await eventually(async () =>
    assert.equal((await found(server, "how much vacation?", { method: "hybrid" }))[0], "Holidays")
  );
  const { items } = await server.call("recall", { user_id: "ann", query: "receipts", kinds: ["knowledge"] });
  assert.equal(items[0].id, `${doc_id}_4`);
  assert.deepEqual(await found(server, "receipts", { app_id: "other" }), []);
  assert.equal((await space(server, "DELETE", `/documents/${doc_id}?app_id=other`)).status, 204);

  await server.restartWithoutIndex();
  assert.deepEqual(await topicsOf(server, doc_id), topics);
});

Deno.test("a failed replace leaves the old version, and one cut short by a crash is finished", async () => {
  await using server = await TestServer.start({ knowledge: { max_upload_bytes: 1000 } });
  const { doc_id, md_path } = await upload(server, HANDBOOK, { category_id: "Legal" });
  const before = await topicsOf(server, doc_id);
  const replace = (name: string, content: any) =>
    space(server, "PUT", `/documents/${doc_id}`, formWith(name, content, { title: "Rules" }));
  const failures = [
    await replace("a.md", " \n"),
    await replace("a.md", "x".repeat(1001)),
    await replace("a.md", fixture("no-text.png")),
    await replace("a.zip", "PK"),
  ];
  assert.deepEqual(failures.map(({ status }) => status), [422, 422, 415, 415]);
  assert.equal((await space(server, "PUT", `/documents/${doc_id}`, { title: "JSON" })).status, 422);
  assert.deepEqual(await topicsOf(server, doc_id), before);

  await server.settled();
  const crashed = server.crashAt("commit.after_file", 4);
  replace("rules.txt", "# Dogs\nDogs are welcome.\n# Cats\nSo are cats.");
  await crashed;
  await server.restart();
  assert.deepEqual((await topicsOf(server, doc_id)).map(({ topic_path }) => topic_path), [
    "Rules > Dogs",
    "Rules > Cats",
  ]);
  assert.match(
    (await space(server, "GET", `/documents/${doc_id}`)).data.original_file_path,
    /Legal\/Rules_d_\w+\/_original\/rules.txt$/,
  );
  assert.deepEqual([existsSync(md_path), await found(server, "receipts")], [false, []]);
});

Deno.test("a new category moves the folder, names stay inside it, and deletion leaves no trace", async () => {
  await using server = await TestServer.start();
  const { doc_id, md_path } = await upload(server, "# ../Walrus\nTusks. DB_PASSWORD=fake-otter", {
    title: "../Narwhal",
    category_id: "../..",
  });
  const library = join(server.root, "default_app", "default_project", "knowledge");
  assert.deepEqual([md_path, server.filesHolding("fake-otter")], [join(library, "Others", `..Narwhal_${doc_id}`), []]);
  const { data } = await space(server, "PATCH", `/documents/${doc_id}`, {
    title: "../Narwhal",
    category_id: "Science",
  });
  assert.deepEqual([data.updated_fields, (await topicsOf(server, doc_id))[0].category_id], [
    ["category_id"],
    "Science",
  ]);
  assert.deepEqual(readdirSync(join(library, "Science", `..Narwhal_${doc_id}`)).sort(), [
    "1_..Walrus.md",
    "_original",
    "index.md",
  ]);

  assert.equal((await space(server, "DELETE", `/documents/${doc_id}`)).data.deleted_topics, 1);
  assert.deepEqual([await found(server, "tusks"), readdirSync(library)], [[], [".taxonomy.md"]]);
  await server.settled();
  assert.deepEqual(["Walrus", "Narwhal", "Tusks"].flatMap((word) => server.filesHolding(word)), []);
});

Deno.test("a model outlines, summarises and classifies, and the document goes in when it fails", async () => {
  await using model = scriptedModel(({ name, user }) =>
    user.includes("walrus") ? "Prose." : {
      knowledge_outline: {
        topics: [{ name: "Proofing", first_block: 1, depth: 2 }, { name: "Bread", first_block: 0, depth: 1 }, {
          name: "Stray",
          first_block: 9,
          depth: 1,
        }],
      },
      knowledge_summaries: { topics: [{ number: 1, summary: "Rest it.", labels: ["medical"] }] },
      knowledge_overview: { summary: "On baking.", category_id: "Food" },
    }[name]
  );
  await using server = await TestServer.start({ llm: model.settings });
  const text = "Mix the flour.\n\nLeave it overnight.\n";
  const { doc_id, category_id } = await upload(server, text);
  assert.deepEqual([category_id, (await space(server, "GET", `/documents/${doc_id}`)).data.summary], [
    "Food",
    "On baking.",
  ]);
  assert.deepEqual(
    (await topicsOf(server, doc_id)).map((
      topic,
    ) => [topic.topic_path, topic.content, topic.summary, topic.content_labels]),
    [
      ["Handbook > Bread", "Mix the flour.\n\n", "Mix the flour.", []],
      ["Handbook > Bread > Proofing", "Leave it overnight.\n", "Rest it.", ["medical"]],
    ],
  );
  const plain = await upload(server, `${text}A walrus.`);
  assert.deepEqual([plain.category_id, plain.topic_count], ["Others", 1]);
});

function basesOf(server: TestServer, key?: string) {
  const headers: Record<string, string> = key ? { authorization: `Bearer ${key}` } : {};
  const call = (method: string, path: string, body?: unknown) =>
    server.request(method, `/api/v2/knowledge_bases${path}`, body, headers);
  const finish = (id: string) =>
    eventually(async () => {
      const { data } = await server.request("GET", `/api/v2/tasks/${id}`, undefined, headers);
      assert.ok(data.finished_at);
      return data;
    });
  const ingest = async (base: string, content: object, more: object = {}) =>
    finish((await call("POST", `/${base}/documents`, { title: "Handbook", content, ...more })).data.task_id);
  return { call, ingest };
}

Deno.test("a base takes documents as tasks, tags topics, and is deleted whole", async () => {
  await using server = await TestServer.start();
  const { call, ingest } = basesOf(server);
  const { id } = (await call("POST", "", { name: "Narwhal" })).data;
  const category = (await call("POST", `/${id}/categories`, { name: "Staff" })).data;
  const failed = await ingest(id, { type: "doc", uri: "never-uploaded" });
  assert.deepEqual([failed.status, (await call("GET", `/${id}`)).data.document_count], ["failed", 0]);
  const { status, object_id } = await ingest(id, { type: "text", text: HANDBOOK }, { category_id: category.id });
  const document = `/${id}/documents/${object_id}`;
  assert.deepEqual([status, (await call("GET", document)).data.category_name], ["success", "Staff"]);

  const { topics } = (await call("GET", `${document}/topics`)).data;
  assert.deepEqual(topics.map(({ type, parent_id }: any) => [type, parent_id?.at(-1)]).slice(0, 4), [
    ["root", undefined],
    ["section", "0"],
    ["section", "0"],
    ["section", "2"],
  ]);
  const tag = (at: number, tag_ids: string[], version: number) =>
    call("POST", `${document}/topics/${topics[at].id}/tag/replace`, { tag_ids, version });
  const many = (await tag(0, Array.from({ length: 52 }, (_, at) => `t${at}`), 0)).data;
  assert.deepEqual([many.tag_ids.length, many.dropped_count, many.version], [50, 2, 1]);
  await tag(3, ["t1", "paid"], 0);
  assert.deepEqual([(await tag(3, [], 0)).status, (await tag(3, ["paid", "t1"], 1)).data.version], [409, 1]);
  await call("DELETE", `/${id}/categories/${category.id}`);
  assert.deepEqual(
    (await call("GET", `/${id}/topics?tag_ids=t1&tag_ids=paid`)).data.topics.map(({ name }: any) => name),
    ["Holidays"],
  );
  const search = async (body: object) =>
    (await call("POST", `/${id}/search`, body)).data.hits.map((hit: any) => [hit.name, hit.score, hit.category_id]);
  assert.deepEqual(await search({ query: "days", method: "keyword", boost_tag_ids: ["paid"] }), [[
    "Holidays",
    0.8,
    "",
  ]]);
  assert.deepEqual(await search({ query: "receipts", method: "keyword", filters: { tag_ids: ["paid"] } }), []);
  assert.deepEqual(await search({ filters: { tag_ids: ["t1"] }, top_k: 1, page: 2 }), [["Holidays", 0, ""]]);

  assert.deepEqual([(await call("DELETE", `/${id}`)).data.deleted, (await call("DELETE", `/${id}`)).data.deleted], [
    true,
    false,
  ]);
  assert.deepEqual([(await call("GET", document)).status, (await call("GET", "")).data.total], [404, 0]);
  await server.settled();
  assert.deepEqual(["Narwhal", "Holidays", "receipts"].flatMap((word) => server.filesHolding(word)), []);
});

Deno.test("a key has only the bases of its scope, or of its owner", async () => {
  const keys: string[] = [];
  await using server = await TestServer.start({}, async (root) => {
    for (const [appId, user] of [["acme"], ["acme", "ann"], ["other"]]) {
      const owner = user ? { track: "user" as const, id: user } : null;
      const grant = { access: "write" as const, scope: { appId, projectId: "default" }, owner };
      keys.push((await createKey(root, { name: appId, grant, requestsPerMinute: null })).secret);
    }
  });
  const [acme, ann, other] = keys.map((key) => basesOf(server, key));
  const shared = (await acme.call("POST", "", { name: "Shared" })).data;
  const own = (await ann.call("POST", "", { name: "Own" })).data;
  assert.equal((await ann.ingest(own.id, { type: "text", text: "Mine" })).status, "success");
  assert.deepEqual(await Promise.all([acme, ann, other].map(async ({ call }) => (await call("GET", "")).data.total)), [
    2,
    1,
    0,
  ]);
  for (const { call } of [ann, other]) {
    assert.equal((await call("POST", `/${shared.id}/search`, { query: "x" })).status, 404);
    assert.equal((await call("DELETE", `/${shared.id}`)).data.deleted, false);
  }
  const recall = { app_id: "acme", user_id: "ann", query: "x", kinds: ["knowledge"] };
  assert.equal((await server.post("recall", recall, { authorization: `Bearer ${keys[1]}` })).status, 403);
});

Deno.test("a key for all scopes reaches the bases of each", async () => {
  await using server = await TestServer.start();
  const tenant = await keyFor(server, { scope: { appId: "acme", projectId: "default" } });
  const operator = await keyFor(server, { scope: null });
  const as = async ({ headers }: typeof tenant, method: string, path = "", body?: unknown) =>
    (await server.request(method, `/api/v2/knowledge_bases${path}`, body, headers)).data;
  const { id } = await as(tenant, "POST", "", { name: "Theirs" });
  await as(operator, "POST", "", { name: "Ours" });
  assert.deepEqual([(await as(operator, "GET")).total, (await as(tenant, "GET")).total], [2, 1]);

  await as(operator, "PATCH", `/${id}`, { name: "Renamed" });
  assert.equal((await as(tenant, "GET", `/${id}`)).name, "Renamed");
  assert.equal((await as(operator, "DELETE", `/${id}`)).deleted, true);
  assert.equal((await as(tenant, "GET")).total, 0);
});

Deno.test("a document that goes in during an outage is upgraded, but for what was chosen meanwhile", async () => {
  let isDown = true;
  await using model = scriptedModel(({ name, user }) => {
    if (isDown) return new Response("", { status: 503 });
    const outline = [0, 1].map((first_block) => ({ name: `Part ${first_block}`, first_block, depth: 1 }));
    if (name === "knowledge_outline") return { topics: outline };
    if (name === "knowledge_overview") return { summary: "Rules for staff", category_id: "Business" };
    if (name !== "knowledge_summaries") return;
    return { topics: JSON.parse(user).topics.map(({ number }: any) => ({ number, summary: "Summed up", labels: [] })) };
  });
  await using server = await TestServer.start({ llm: model.settings });
  const [plain, placed] = [await upload(server, "Ask before leave.\nSubmit receipts.\n"), await upload(server)];
  assert.deepEqual([plain.category_id, plain.topic_count], ["Others", 1]);
  await space(server, "PATCH", `/documents/${placed.doc_id}`, { category_id: "Legal" });

  isDown = false;
  const stateOf = async ({ doc_id }: any) => {
    const { category_id, summary, topics, original_file_path } =
      (await space(server, "GET", `/documents/${doc_id}`)).data;
    return [category_id, summary, topics.length, topics[0].summary, original_file_path !== null];
  };
  await eventually(async () => {
    server.clock.jump(60_000);
    assert.deepEqual(await stateOf(plain), ["Business", "Rules for staff", 2, "Summed up", true]);
    assert.deepEqual(await stateOf(placed), ["Legal", "Rules for staff", 4, "Summed up", true]);
  });
});

Deno.test("nonsense finds nothing, undated documents keep their times in a copy, and a damaged one can be deleted", async () => {
  await using server = await TestServer.start();
  const { doc_id, md_path } = await upload(server);
  await server.embedded();
  for (const method of ["hybrid", "vector", "keyword"]) {
    assert.deepEqual(await found(server, "zxqv blorp", { method }), []);
  }
  assert.equal((await found(server, "how much vacation do I have?", { method: "hybrid" }))[0], "Holidays");

  const index = join(md_path, "index.md");
  editFile(index, (text) => text.replaceAll(/^\w+ed_at: .*\n/gm, ""));
  Deno.utimeSync(index, 1e9, 1e9);
  const createdAt = async () => Date.parse((await space(server, "GET", `/documents/${doc_id}`)).data.created_at);
  await server.restart();
  assert.equal(await createdAt(), 1e12);
  await server.restart(() => Deno.utimeSync(index, new Date(), new Date()));
  assert.equal(await createdAt(), 1e12);

  await server.restart(() => editFile(index, (text) => text.replace("title:", "title: [")));
  await space(server, "DELETE", `/documents/${doc_id}`);
  await eventually(() => assertGone(server, "receipts", "Handbook"));
});
