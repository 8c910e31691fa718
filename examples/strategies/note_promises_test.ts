import assert from "node:assert/strict";
import { factKind } from "everkeep/strategy";
import { Trial } from "everkeep/testing";
import { notePromises } from "./note_promises.ts";

const PROMISE = "Ines will send Tom the contract on Friday";

Deno.test("a promise becomes one fact from one question, even if the run is replayed", async () => {
  await using trial = await Trial.of(notePromises, { model: () => ({ promises: [PROMISE] }), replay: true });
  await trial.remember("ines", "I'll send Tom the contract on Friday");

  assert.deepEqual((await trial.records("ines", factKind)).map(({ text }) => text), [PROMISE]);
  assert.equal(trial.asked.length, 1);
  assert.deepEqual((await trial.runs()).map(({ status, attempts }) => [status, attempts]), [["success", 2]]);
});

Deno.test("an answer of the wrong shape is asked for again", async () => {
  const answers = ["Certainly!", { promises: [PROMISE] }];
  await using trial = await Trial.of(notePromises, { model: () => answers.shift() });
  await trial.remember("ines", "I'll send Tom the contract on Friday");
  assert.deepEqual(await trial.records("ines", factKind), []);

  await trial.advance({ seconds: 2 });
  assert.equal((await trial.records("ines", factKind)).length, 1);
});

Deno.test("without a chat model nothing is queued", async () => {
  await using trial = await Trial.of(notePromises);
  await trial.remember("ines", "I'll send Tom the contract on Friday");
  assert.deepEqual(await trial.runs(), []);
});
