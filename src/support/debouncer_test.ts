import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { Debouncer } from "./debouncer.ts";

Deno.test("keys that fall due together are acted on one at a time, and once however often they are touched in line", async () => {
  const [events, last] = [[] as string[], Promise.withResolvers<void>()];
  const debouncer = new Debouncer(async (key) => {
    events.push(`start ${key}`);
    await sleep(5);
    if (key === "a") { for (const waiting of "bbb") debouncer.touch(waiting, 0); }
    events.push(`end ${key}`);
    if (events.length === 6) last.resolve();
  });
  for (const key of "abc") debouncer.touch(key, 0);
  await last.promise;
  await debouncer.finish(Infinity);
  assert.deepEqual(events.map((event) => event.split(" ")[0]), ["start", "end", "start", "end", "start", "end"]);
  assert.deepEqual(events.filter((event) => event.startsWith("end")).sort(), ["end a", "end b", "end c"]);
});
