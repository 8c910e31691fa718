import assert from "node:assert/strict";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { temporaryRoot } from "../../../tests/support/process.ts";
import { startConfined } from "../../support/confined/process.ts";
import { confinementOf } from "./sandbox.ts";

Deno.test("the parsing process cannot write, use the network, or run programs or native code", async () => {
  using folder = temporaryRoot();
  const entry = join(folder.path, "probe.js");
  Deno.writeTextFileSync(
    entry,
    `import { workerData } from "node:worker_threads";
    import { channelOf, connect } from "${import.meta.resolve("../../support/rpc.ts")}";
    const attempts = {
      read: () => Deno.readFileSync(import.meta.filename),
      write: () => Deno.writeTextFileSync(import.meta.filename + ".txt", ""),
      net: () => Deno.listen({ hostname: "127.0.0.1", port: 0 }).close(),
      run: () => new Deno.Command(Deno.execPath(), { args: ["--version"] }).outputSync(),
      ffi: () => Deno.dlopen(import.meta.filename, {}),
    };
    const outcomeOf = (attempt) => Promise.try(attempt).then(() => "allowed", ({ name }) => name);
    connect({
      outcomes: () => Promise.all(Object.entries(attempts).map(async ([name, one]) => [name, await outcomeOf(one)])),
    }, channelOf(workerData.port));`,
  );
  const child = startConfined<{ outcomes(): [string, string][] }>(
    confinementOf(pathToFileURL(entry), 256),
    {},
    (what) => child.end(new Error(what)),
  );
  const outcomes = await child.worker.outcomes().finally(() => child.end(new Error("Done")));
  assert.deepEqual(Object.fromEntries(outcomes), {
    read: "allowed",
    ...{ write: "NotCapable", net: "NotCapable", run: "NotCapable", ffi: "NotCapable" },
  });
});
