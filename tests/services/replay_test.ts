// Sends a real server the requests that EverOS 1.5.1 answered, on a copy of the same root, and compares the answers.
// deno-lint-ignore-file no-explicit-any

import assert from "node:assert/strict";
import { copyFixture } from "../support/edits.ts";
import { spawnServer, temporaryRoot } from "../support/process.ts";
import { scriptedModel } from "../support/scripted_model.ts";
import { eventually, said, T0 } from "../support/server.ts";

/** Each may depend on those before it. */
interface Exchange {
  name: string;
  method: string;
  path: string;
  body: unknown;
  /** In place of `body`: text that is not JSON, or the fields of a form. */
  raw?: string;
  form?: Record<string, any>;
  status: number;
  response: any;
  /** The answer depends on work in the background. */
  wait?: boolean;
  /** Later exchanges write this one's request id as `{{bind}}`. */
  bind?: string;
  /** The error has to name it. */
  field?: string;
  /** This list in `data` has no fixed order. */
  sort?: string;
}

/** Where Everkeep answers otherwise on purpose, as docs/moving-from-everos.md says. */
const DEPARTURES: Record<string, Partial<Exchange>> = {
  "add: role system": {
    // Not in its recorded session, which a later exchange expects to be empty.
    body: { session_id: "taken", messages: [said("kit", "Hello."), said("kit", "Be brief.", T0, { role: "system" })] },
    status: 200,
    response: { data: { status: "accumulated" } },
    field: undefined,
  },
};

/** Values that differ from one server or run to the next. Only their type counts. */
const VARYING = new Set([
  ...["message", "score", "took_ms", "run_id", "source", "version", "md_path", "original_file_path", "capabilities"],
  ...["disabled_features", "drained", "pending_before", "prune_stale_seconds", "index_rows"],
]);
const CLOCK = /\.(created_at|updated_at|finished_at|error\.timestamp)$/;
const RANKED = new Set(["episodes", "agent_cases", "agent_skills", "hits"]);

const idOf = (item: any) => item.id ?? item.topic_id;
const typeOf = (value: unknown) => value === null ? "null" : Array.isArray(value) ? "array" : typeof value;

/** Ours may have more keys. A search may rank otherwise, but has to find EverOS's best hit, or nothing if it found none. */
function compare(ours: any, theirs: any, path: string, isSearch: boolean) {
  const key = path.split(".").at(-1)!;
  assert.equal(typeOf(ours), typeOf(theirs), `${path} is ${typeOf(ours)}, not ${typeOf(theirs)}`);
  if (theirs === null || VARYING.has(key) || (isSearch && (key === "atomic_facts" || path === "$.data.total"))) return;
  if (path === "$.request_id") return assert.match(ours, /^[0-9a-f]{32}$/);
  if (CLOCK.test(path)) return assert.match(ours, /^\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)$/);
  if (typeof theirs !== "object") return assert.equal(ours, theirs, `${path} is ${ours}, not ${theirs}`);
  if (isSearch && RANKED.has(key) && theirs.length > 0) {
    const best = idOf(theirs[0]);
    return compare(ours.find((hit: any) => idOf(hit) === best), theirs[0], `${path}[${best}]`, isSearch);
  }
  if (Array.isArray(theirs)) assert.equal(ours.length, theirs.length, `${path} has ${ours.length} items`);
  for (const name in theirs) compare(ours[name], theirs[name], `${path}.${name}`, isSearch);
}

function requestOf({ method, body, raw, form }: Exchange): RequestInit {
  if (!form) return { method, body: raw ?? (body === null ? null : JSON.stringify(body)) };
  const fields = new FormData();
  for (const [name, value] of Object.entries(form)) {
    fields.append(name, name === "file" ? new File([value.text], value.filename, { type: value.type }) : value);
  }
  return { method, body: fields };
}

async function replay(url: string, exchange: Exchange) {
  const { path, status, response, field, sort } = exchange;
  const reply = await fetch(url + path, requestOf(exchange));
  const text = await reply.text();
  assert.equal(reply.status, status, text);
  const answer = JSON.parse(text || "null");
  if (sort) {
    for (const { data } of [answer, response]) {
      data[sort].sort((a: any, b: any) => idOf(a) < idOf(b) ? -1 : 1);
    }
  }
  compare(answer, response, "$", path.endsWith("/search"));
  if (field) assert.match(answer.error.message, new RegExp(`(?<!\\w)${RegExp.escape(field)}(?!\\w)`));
  return answer;
}

Deno.test("the requests that EverOS answered get the same answers", async (t) => {
  using root = temporaryRoot();
  copyFixture("everos-1.5.1/root", root.path);
  await using model = scriptedModel();
  await using server = await spawnServer(root.path, { EVEROS_LLM__BASE_URL: model.settings.base_url });
  const lines = Deno.readTextFileSync(new URL("../fixtures/everos-1.5.1/exchanges.jsonl", import.meta.url)).trim()
    .split("\n");
  assert.equal(lines.length, 143);
  // A search waits only so long for vectors, which on a busy machine is not long enough.
  await eventually(async () => {
    const { cascade, index } = await (await fetch(`${server.url}/health`)).json();
    assert.ok(cascade.index_rows.episode > 0 && cascade.pending === 0 && index.healthy && index.pending_vectors === 0);
  }, 300_000);

  const requestIds: Record<string, string> = {};
  for (const line of lines) {
    const recorded = JSON.parse(line.replace(/\{\{(\w+)\}\}/g, (_, name) => requestIds[name]));
    const exchange: Exchange = { ...recorded, ...DEPARTURES[recorded.name] };
    await t.step(exchange.name, async () => {
      const send = () => replay(server.url, exchange);
      const answer = await (exchange.wait ? eventually(send) : send());
      if (exchange.bind) requestIds[exchange.bind] = answer.request_id;
    });
  }
});
