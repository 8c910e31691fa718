import assert from "node:assert/strict";
import { once } from "node:events";
import { join } from "node:path";
import { temporaryRoot } from "../../../tests/support/process.ts";
import { startConfined } from "./sandbox.ts";

Deno.test("the parsing process cannot write, use the network, or run programs or native code", async () => {
  using folder = temporaryRoot();
  const entry = join(folder.path, "probe.js");
  Deno.writeTextFileSync(
    entry,
    `const attempts = {
      read: () => Deno.readFileSync(import.meta.filename),
      write: () => Deno.writeTextFileSync(import.meta.filename + ".txt", ""),
      net: () => Deno.listen({ hostname: "127.0.0.1", port: 0 }).close(),
      run: () => new Deno.Command(Deno.execPath(), { args: ["--version"] }).outputSync(),
      ffi: () => Deno.dlopen(import.meta.filename, {}),
    };
    const outcomeOf = (attempt) => Promise.try(attempt).then(() => "allowed", ({ name }) => name);
    process.send(await Promise.all(Object.entries(attempts).map(async ([name, one]) => [name, await outcomeOf(one)])));`,
  );
  const child = startConfined(entry, 256);
  const [[outcomes]] = await Promise.all([once(child, "message"), once(child, "exit")]);
  assert.deepEqual(Object.fromEntries(outcomes), {
    read: "allowed",
    ...{ write: "NotCapable", net: "NotCapable", run: "NotCapable", ffi: "NotCapable" },
  });
});
