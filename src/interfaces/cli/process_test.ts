import assert from "node:assert/strict";

Deno.test("a serving process outlives errors that nothing handles, and logs each", async () => {
  const script = `import { Socket } from "node:net";
    import { startLogging } from "${import.meta.resolve("../../support/log.ts")}";
    import { surviveStrayErrors } from "${import.meta.resolve("./process.ts")}";
    startLogging("info", { serving: true });
    surviveStrayErrors();
    Promise.reject(new Error("stray rejection"));
    setTimeout(() => { throw new Error("stray timer") });
    new Socket().destroy(new Error("stray socket"));
    setTimeout(() => console.log("alive"), 50);`;
  const { code, stdout, stderr } = await new Deno.Command(Deno.execPath(), { args: ["eval", script] }).output();
  const [said, logged] = [stdout, stderr].map((bytes) => new TextDecoder().decode(bytes));
  assert.deepEqual([code, said.trim()], [0, "alive"]);
  assert.deepEqual([...new Set(logged.match(/(?<=stray )\w+/g))].sort(), ["rejection", "socket", "timer"]);
});
