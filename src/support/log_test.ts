import assert from "node:assert/strict";
import { startLogging } from "./log.ts";

Deno.test("a server logs JSON lines from its level up, with their fields", async () => {
  const script = `import { log, logRequest, startLogging } from "${import.meta.resolve("./log.ts")}";
    log.error\`too early\`;
    startLogging("WARN", { serving: true });
    log.info\`too slight\`;
    logRequest("r1", "GET", "/", 200, 1);
    log.with({ run_id: "a" }).warn\`Run \${1}\\nfailed\`;
    startLogging("info", { serving: true });
    logRequest("r2", "GET", "/", 200, 1);`;
  const { stderr } = await new Deno.Command(Deno.execPath(), { args: ["eval", script] }).output();
  const lines = new TextDecoder().decode(stderr).trim().split("\n").map((line) => JSON.parse(line));
  assert.deepEqual(lines.map(({ time: _, ...rest }) => rest), [
    { level: "warning", message: "Run 1\nfailed", run_id: "a" },
    { level: "info", message: "Answered", request_id: "r2", method: "GET", path: "/", status: 200, duration_ms: 1 },
  ]);
  assert.throws(() => startLogging("loud"), /The log level is 'loud'/);
});
