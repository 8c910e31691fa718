import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { serveOnLoopback } from "../support/loopback.ts";
import { runCli, spawnServer, temporaryRoot } from "../support/process.ts";
import { scriptedModel } from "../support/scripted_model.ts";
import { DAY, said, TestServer } from "../support/server.ts";

const WORDS = "I breed axolotls in the cellar";

Deno.test("metrics count requests by route template, and runs and tokens", async () => {
  await using model = scriptedModel();
  await using server = await TestServer.start({ llm: { ...model.settings, model: 'odd"\\name' } });
  await server.remember("s", [said("ann", WORDS)]);
  for (const path of ["/api/v1/tasks/a", "/api/v1/tasks/b", "/nowhere", "/health", "/metrics"]) {
    await server.request("GET", path);
  }
  await server.settled();
  const { body, headers } = await server.request("GET", "/metrics");
  assert.match(headers.get("content-type")!, /^text\/plain/);
  const lines: string[] = body.trimEnd().split("\n");
  for (const line of lines) assert.match(line, /^# (HELP|TYPE) |^\w+(\{(\w+="([^"\\]|\\.)*",?)+\})? [\d.e+-]+$/);
  for (
    const line of [
      'everos_http_requests_total{method="POST",path="/api/v2/memory/add",status="200"} 1',
      'everos_http_requests_total{method="GET",path="/api/v1/tasks/{task_id}",status="404"} 2',
      'everos_http_requests_total{method="GET",path="{unmatched}",status="404"} 1',
      'everos_http_request_duration_seconds_bucket{method="GET",path="/api/v1/tasks/{task_id}",le="+Inf"} 2',
      'everkeep_run_attempts_total{strategy="extract_episode",outcome="success"} 1',
      'everkeep_runs{strategy="extract_episode",status="queued"} 0',
      'everkeep_provider_up{kind="chat"} 1',
    ]
  ) assert.ok(lines.includes(line), line);
  assert.match(body, /^everkeep_model_tokens_total\{kind="chat",.*name="episode",direction="input"\} [1-9]/m);
  assert.match(body, /^process_resident_memory_bytes [1-9]/m);
  assert.doesNotMatch(body, /path="\/(health|metrics)"/);
});

Deno.test("traffic is counted by the minute, and forgotten after a day", async () => {
  await using model = scriptedModel();
  await using server = await TestServer.start({ llm: model.settings });
  await server.remember("s", [said("ann", WORDS)]);
  await server.search("ann", "axolotls");
  const total = async (field: string) => {
    const { minutes } = (await server.request("GET", "/api/v2/traffic?minutes=1440")).data;
    assert.equal(minutes.length, 1440);
    return minutes.reduce((sum: number, minute: Record<string, number>) => sum + minute[field], 0);
  };
  assert.deepEqual([await total("requests"), await total("adds"), await total("searches")], [3, 1, 1]);
  assert.ok(await total("input_tokens") > 0);
  server.clock.jump(DAY);
  assert.equal(await total("adds"), 0);
});

Deno.test("traces reach the collector, continue the caller's, and hold no text", async () => {
  const received: Buffer[] = [];
  await using collector = serveOnLoopback(async (request) => {
    const isExpected = request.url.endsWith("/v1/traces") && request.headers.get("x-team") === "otters";
    const bytes = Buffer.from(await request.bytes());
    if (isExpected) received.push(bytes);
    return new Response();
  });
  await using model = scriptedModel();
  const observability = { enabled: true, endpoint: collector.url, headers: { "x-team": "otters" } };
  await using server = await TestServer.start({ llm: model.settings, observability });
  const traceId = "0af7651916cd43dd8448eb211c80319c";
  const traceparent = `00-${traceId}-b7ad6b7169203331-01`;
  await server.post("add", { session_id: "s", messages: [said("ann", WORDS)] }, { traceparent });
  await server.call("flush", { session_id: "s" });
  await server.settled();
  await server.restart(() => server.settings = {});

  const exported = Buffer.concat(received);
  for (const name of ["POST /api/v2/memory/add", "run extract_episode", "chat scripted", "everos"]) {
    assert.ok(exported.includes(name), name);
  }
  assert.ok(exported.includes(Buffer.from(traceId, "hex")));
  assert.ok(!exported.includes("axolotls"));
});

Deno.test("the standard variables name the service, unless the settings do", async () => {
  let exported = "";
  await using collector = serveOnLoopback(async (request) => (exported += await request.text(), new Response()));
  const namesWith = async (more: Record<string, string>) => {
    using root = temporaryRoot();
    exported = "";
    await runCli(["runs", "--root", root.path], {
      EVEROS_OBSERVABILITY__ENABLED: "true",
      OTEL_EXPORTER_OTLP_ENDPOINT: collector.url,
      OTEL_RESOURCE_ATTRIBUTES: "service.name=named-by-attribute,team=named-otters",
      OTEL_SERVICE_NAME: "named-by-variable",
      ...more,
    });
    return [...new Set(exported.match(/named-(otters|by-(attribute|variable|setting))/g))].sort();
  };
  assert.deepEqual(await namesWith({}), ["named-by-variable", "named-otters"]);
  assert.deepEqual(await namesWith({ EVEROS_OBSERVABILITY__SERVICE_NAME: "named-by-setting" }), [
    "named-by-setting",
    "named-otters",
  ]);
});

Deno.test("a server logs JSON lines with each request's id and none of its text", async () => {
  using root = temporaryRoot();
  await using server = await spawnServer(root.path);
  const body = JSON.stringify({ session_id: "axolotls", messages: [said("ann", WORDS)] });
  const { request_id } = await (await fetch(`${server.url}/api/v2/memory/add`, { method: "POST", body })).json();
  await (await fetch(`${server.url}/api/v2/tasks/axolotls?q=axolotls`)).text();
  await server.stop();
  const records = server.log().split("\n").filter((line) => line.startsWith("{")).map((line) => JSON.parse(line));
  const { level, path, status } = records.find((record) => record.request_id === request_id);
  assert.deepEqual([level, path, status], ["info", "/api/v2/memory/add", 200]);
  assert.doesNotMatch(server.log(), /axolotls/);
});
