import assert from "node:assert/strict";
import type { Asked } from "../support/scripted_model.ts";
import { answered, said, T0 } from "../support/server.ts";
import { entriesIn, withModel } from "../support/with_model.ts";

const BODY = "When the disk is full:\n1. Run df\n2. Run du\n3. Clear old logs\n4. Run df again";

function task(user: string, request: string, rounds = 3) {
  const calls = Array.from({ length: rounds }, (_, at) => [
    answered("", T0, {
      tool_calls: [{ id: `c${at}`, type: "function", function: { name: "shell", arguments: `df ${at}` } }],
    }),
    { sender_id: "shell", role: "tool", timestamp: T0, tool_call_id: `c${at}`, content: "98% used" },
  ]);
  return [said(user, request), ...calls.flat(), answered("Done")];
}

/** Every task is a case. Each one rewrites the first known skill, under the next of `names`. */
function learner(names: string[], changes: object = {}) {
  return ({ name, user, context }: Asked) => {
    if (name === "skill_cluster") return { group: user.includes("disk") ? 1 : 99 };
    if (name === "agent_case") {
      const found = { task_intent: entriesIn(user)[0].text, approach: "1. df", key_insight: context, quality_score: 7 };
      return { is_worth_keeping: true, ...found, ...changes };
    }
    if (name !== "agent_skills") return;
    const skill = { updates: 1, name: names.shift() ?? "Relearned", description: user.split("\n")[0], content: BODY };
    return { skills: [skill, { ...skill, name: "Thin", content: "Just do it" }] };
  };
}

Deno.test("a task becomes a case and a skill, which a like task improves and renames under the same id", async () => {
  await using bot = await withModel(learner(["Free space", "Free disk space"]));
  await bot.server.remember("a", task("ann", "Free the disk"));
  await bot.finished();
  const [{ task_intent, quality_score, session_id }] = await bot.cases();
  assert.deepEqual([task_intent, quality_score, session_id], ["Free the disk", 1, "a"]);
  assert.match(bot.model.named("agent_case")[0].user, /calls shell\(df 2\)\n7\. tool: 98% used/);
  const [first] = await bot.skills();
  assert.match(first.id, /^bot_sk_20260504_\d{8}$/);

  await bot.server.remember("b", task("bob", "The server's disk is full again"));
  await bot.finished();
  assert.deepEqual(
    (await bot.skills()).map(({ id, name, content, source_case_ids }) => [id, name, content, source_case_ids]),
    [
      [first.id, "Free_disk_space", BODY, ["ac_20260504_00000001", "ac_20260504_00000002"]],
    ],
  );
  assert.deepEqual([...Deno.readDirSync(bot.server.pathOf("../agents/bot/skills"))].map(({ name }) => name), [
    "skill_Free_disk_space",
  ]);

  await bot.server.call("delete", { user_id: "bob" });
  await bot.finished();
  assert.deepEqual((await bot.skills()).map(({ description, source_case_ids }) => [description, source_case_ids]), [
    ["Free the disk", ["ac_20260504_00000001"]],
  ]);
});

Deno.test("a model's name for a skill cannot leave its folder or take another skill's", async () => {
  await using bot = await withModel(learner(["../stray", "../STRAY", ".."]));
  for (const request of ["Renew the certificate", "Translate a poem", "Book a flight to Oslo"]) {
    await bot.server.remember(request, task("ann", request));
    await bot.finished();
  }
  const folders = [...Deno.readDirSync(bot.server.pathOf("../agents/bot/skills"))].map(({ name }) => name);
  assert.deepEqual(folders.sort(), ["skill_..STRAY_2", "skill_..stray", "skill_unnamed"]);
});

Deno.test("a correction of the episode redoes its case and skill", async () => {
  await using bot = await withModel(learner(["First"]));
  await bot.server.remember("a", task("ann", "Free the disk"));
  await bot.finished();
  await bot.correct((await bot.server.episodes("ann"))[0].id, "It was the wrong disk");
  await bot.finished();
  assert.deepEqual((await bot.cases()).map(({ key_insight }) => key_insight), [
    "The corrected account:\nIt was the wrong disk",
  ]);
  assert.deepEqual((await bot.skills()).map(({ source_case_ids }) => source_case_ids), [["ac_20260504_00000002"]]);
});

Deno.test("short, unanswered and routine tasks, and chat mode, give no case; a poor case gives no skill", async () => {
  const outcomeOf = async (messages: object[], changes = {}, settings = {}) => {
    await using bot = await withModel(learner([], changes), settings);
    await bot.server.remember("a", messages);
    await bot.finished();
    return [bot.model.named("agent_case").length, (await bot.cases()).length, (await bot.skills()).length];
  };
  const routine = { is_worth_keeping: false };
  assert.deepEqual(await outcomeOf(task("ann", "Free the disk", 2)), [0, 0, 0]);
  assert.deepEqual(await outcomeOf(task("ann", "Free the disk").slice(0, -1)), [0, 0, 0]);
  assert.deepEqual(await outcomeOf(task("ann", "Free the disk"), {}, { memorize: { mode: "chat" } }), [0, 0, 0]);
  assert.deepEqual(await outcomeOf(task("ann", "Free the disk"), routine), [1, 0, 0]);
  assert.deepEqual(await outcomeOf(task("ann", "Free the disk", 21), routine), [1, 1, 1]);
  assert.deepEqual(await outcomeOf(task("ann", "Free the disk"), { quality_score: 0.1 }), [1, 1, 0]);

  const gated = { agent_memory: { case_gate_enabled: true } };
  const poorButRight = { ...routine, quality_score: 0.1, is_correct: true };
  assert.deepEqual(await outcomeOf(task("ann", "Free the disk", 1), poorButRight, gated), [1, 1, 1]);
  assert.deepEqual(await outcomeOf(task("ann", "Free the disk", 21), { is_correct: false }, gated), [1, 0, 0]);
});

Deno.test("a task gives one case however it was cut, which goes with any of its parts", async () => {
  await using bot = await withModel(learner([]), { boundary_detection: { hard_msg_limit: 5 } });
  const messages = task("ann", "Free the disk", 6);
  await bot.server.remember("a", messages.slice(0, 1));
  await bot.server.remember("a", messages.slice(1));
  await bot.finished();
  const [[found, ...more], [skill], episodes] = [
    await bot.cases(),
    await bot.skills(),
    await bot.server.episodes("ann"),
  ];
  assert.deepEqual([found.task_intent, more, [found.entry_id]], ["Free the disk", [], skill.source_case_ids]);
  assert.equal(entriesIn(bot.model.named("agent_case")[0].user).length, messages.length);

  const { data: { items: runs } } =
    (await bot.server.request("GET", "/api/v2/ome/runs?strategy=extract_agent_case")).body;
  const steps = await Promise.all(
    runs.map(async ({ run_id: id }: { run_id: string }) =>
      (await bot.server.request("GET", `/api/v2/ome/runs/${id}`)).body.data.steps[0].name
    ),
  );
  assert.deepEqual(steps.filter((name) => name.startsWith("skipped")).sort(), [
    "skipped: no_answer",
    "skipped: no_answer",
    "skipped: too_few_tool_rounds",
  ]);

  const first = episodes.find(({ subject, episode }) => `${subject}${episode}`.includes("Free the disk"));
  await bot.server.call("delete_by_ids", { memory_type: "episode", memory_ids: [first.id] });
  await bot.finished();
  assert.deepEqual([await bot.cases(), await bot.skills()], [[], []]);
});
