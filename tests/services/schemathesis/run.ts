// Starts a server with a key, a scripted chat model and a little of each kind of memory, and runs Schemathesis on it.

import assert from "node:assert/strict";
import { task } from "../../support/echo_model.ts";
import { temporaryRoot } from "../../support/process.ts";
import { eventually } from "../../support/server.ts";
import { spawnKeyedServer } from "../support/keyed_server.ts";

const [schemathesis, ...moreArguments] = Deno.args;

/** Returns the ids of what it stored, by the names of the fields that take them. */
async function fill(url: string, authorization: string) {
  async function call(path: string, body?: object) {
    const init = { method: body ? "POST" : "GET", headers: { authorization }, body: JSON.stringify(body) };
    const response = await fetch(`${url}/api/v2/${path}`, init);
    assert.ok(response.ok, `${path} answered ${response.status}`);
    return (await response.json()).data;
  }
  const [user_id, session_id] = ["ann", "s"];
  await call("memory/add", { session_id, messages: task(user_id, "I live in Berlin. Fix the build") });
  await call("memory/flush", { session_id });
  const { episodes } = await call("memory/get", { user_id, memory_type: "episode" });
  const { id: kb_id } = await call("knowledge_bases", { name: "Manuals" });
  const { id: category_id } = await call(`knowledge_bases/${kb_id}/categories`, { name: "Kitchen" });
  const documents = `knowledge_bases/${kb_id}/documents`;
  const { id: doc_id, task_id } = await call(documents, {
    title: "Tea",
    content: { type: "text", text: "# Tea\nBoil" },
  });
  const topic_id = await eventually(async () => (await call(`${documents}/${doc_id}/topics`)).topics[0].id);
  const { items } = await call("ome/runs");
  return {
    ...{ app_id: "default", project_id: "default", user_id, session_id, memory_id: episodes[0].id },
    ...{ kb_id, category_id, doc_id, topic_id, task_id, run_id: items[0].run_id },
  };
}

async function runSuite() {
  using scratch = temporaryRoot();
  await using server = await spawnKeyedServer();
  const authorization = `Bearer ${server.secret}`;
  const { code } = await new Deno.Command(schemathesis, {
    args: [
      ...["--config-file", `${import.meta.dirname}/schemathesis.toml`, "run", `${server.url}/openapi.json`],
      ...["--header", `Authorization: ${authorization}`, ...moreArguments],
    ],
    cwd: scratch.path,
    env: {
      EVERKEEP_KNOWN_IDS: JSON.stringify(await fill(server.url, authorization)),
      PYTHONPATH: import.meta.dirname!,
      PYTHONDONTWRITEBYTECODE: "1",
      PYTHONHASHSEED: "0",
    },
  }).spawn().status;
  if (code !== 0) console.error(server.log().split("\n").filter((line) => !/\bINFO\b/i.test(line)).join("\n"));
  console.log(code === 0 ? "1 passed, 0 failed" : "0 passed, 1 failed");
  return code;
}

Deno.exit(await runSuite());
