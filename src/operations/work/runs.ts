import { unescape } from "node:querystring";
import { z } from "zod";
import { formatTime } from "../../memory/time.ts";
import { isEssential } from "../../ome/strategy.ts";
import type { RunRecord } from "../../store/runs/claims.ts";
import { findRun, pageOfRuns } from "../../store/runs/listing.ts";
import { stepsOf } from "../../store/runs/steps.ts";
import { waitsOf } from "../../store/runs/waits.ts";
import { EverkeepError } from "../../support/errors.ts";
import { ownerFields, ownerIfNamed, scopeFields, sessionId, sessionOf } from "../fields.ts";
import { type Call, defineOperation, withinGrant } from "../operation.ts";
import { offsetOf, pageFigures, paging } from "../paging.ts";

const statusSchema = z.enum(["queued", "running", "success", "dead_letter", "cancelled"]);
const costs = { duration_ms: z.int().nullable(), input_tokens: z.int(), output_tokens: z.int() };

const runSchema = z.object({
  run_id: z.string(),
  strategy: z.string(),
  status: statusSchema,
  attempts: z.int(),
  error: z.string().nullable().describe("Why it gave up, or why it is waiting"),
  owner_id: z.string().nullable(),
  session_id: z.string().nullable(),
  created_at: z.string(),
  started_at: z.string().nullable(),
  finished_at: z.string().nullable(),
  next_attempt_at: z.string().nullable(),
  model_calls: z.int(),
  ...costs,
});

const detailSchema = runSchema.extend({
  failures: z.array(z.string()).describe("The errors of its last ten failed attempts"),
  steps: z.array(z.object({ name: z.string(), finished_at: z.string(), ...costs })),
  waits: z.array(z.object({ name: z.string(), event: z.string().nullable(), until: z.string().nullable() }))
    .describe("Its steps that are waiting for a time or an event"),
});

const oneRun = { input: z.object({ run_id: z.string() }), output: detailSchema, reach: withinGrant };

export const listRuns = defineOperation({
  summary: "List runs, newest first",
  access: "read",
  input: z.object({
    strategy: z.string().regex(/^[^\0]*$/).optional(),
    status: statusSchema.optional(),
    ...ownerFields,
    session_id: sessionId.optional(),
    ...scopeFields,
    ...paging,
  }),
  output: z.object({ ...pageFigures, items: z.array(runSchema) }),
  reach: withinGrant,

  async run(input, { grant, services: { database, settings } }) {
    const { strategy, status, session_id, page, page_size } = input;
    const query = {
      ...{ grant, strategy, isTask: false },
      statuses: status && [status],
      owner: ownerIfNamed(input),
      session: session_id ? sessionOf({ ...input, session_id }) : undefined,
    };
    const { total, runs } = await pageOfRuns(database.sql, query, offsetOf(input), page_size);
    return { total, page, page_size, items: runs.map((run) => runView(run, settings.memory.timezone)) };
  },
});

export const getRun = defineOperation({
  summary: "Read a run, with its steps",
  access: "read",
  ...oneRun,
  run: ({ run_id }, call) => detailOf(run_id, call),
});

export const retryRun = defineOperation({
  summary: "Give a dead letter fresh retries. It goes on from its saved steps",
  access: "admin",
  ...oneRun,

  async run({ run_id }, call) {
    const { scheduler, database } = call.services;
    const { status } = await visibleRun(run_id, call);
    if (!await database.write((tx) => scheduler.retry(tx, run_id))) {
      throw new EverkeepError("CONFLICT", `Only a run that has itself given up can be retried; this one is ${status}`);
    }
    return await detailOf(run_id, call);
  },
});

export const cancelRun = defineOperation({
  summary: "Stop an unfinished run, or dismiss a dead letter. Its finished steps stay done",
  access: "admin",
  ...oneRun,

  async run({ run_id }, call) {
    const { scheduler, database } = call.services;
    const run = await visibleRun(run_id, call);
    const strategy = scheduler.registry.find(run.strategy);
    if (run.status === "success") throw new EverkeepError("CONFLICT", "The run has already succeeded");
    if (run.finished_at === null && strategy && isEssential(strategy)) {
      throw new EverkeepError(
        "CONFLICT",
        `A run of ${run.strategy} was promised to a caller, so it cannot be cancelled`,
      );
    }
    await database.write((tx) => scheduler.cancel(tx, { id: run_id }));
    return await detailOf(run_id, call);
  },
});

async function visibleRun(id: string, { grant, services: { database } }: Call): Promise<RunRecord> {
  const run = /^\w+$/.test(id) && await findRun(database.sql, id, { grant });
  if (!run) throw new EverkeepError("NOT_FOUND", `There is no run ${id}, or it has been forgotten`);
  return run;
}

async function detailOf(id: string, call: Call): Promise<z.output<typeof detailSchema>> {
  const { database, settings: { memory: { timezone } } } = call.services;
  const run = await visibleRun(id, call);
  const steps = await stepsOf(database.sql, id);
  return {
    ...runView(run, timezone),
    failures: JSON.parse(run.attempt_errors ?? "[]"),
    waits: (await waitsOf(database.sql, id)).map(({ due_at, ...wait }) => ({
      ...wait,
      until: due_at === null ? null : formatTime(due_at, timezone),
    })),
    steps: steps.map(({ started_at, finished_at, ...step }) => ({
      ...step,
      finished_at: formatTime(finished_at, timezone),
      duration_ms: finished_at - started_at,
    })),
  };
}

function runView(run: RunRecord, zone: string): z.output<typeof runSchema> {
  const { strategy, status, error, started_at, finished_at, model_calls, input_tokens, output_tokens } = run;
  const time = (ms: number | null): string | null => ms === null ? null : formatTime(ms, zone);
  return {
    run_id: run.id,
    strategy,
    status,
    attempts: run.attempt,
    error,
    owner_id: idIn(run.owner, -1),
    session_id: idIn(run.session, 2),
    created_at: formatTime(run.created_at, zone),
    started_at: time(started_at),
    finished_at: time(finished_at),
    next_attempt_at: status === "queued" ? time(run.run_at) : null,
    duration_ms: started_at === null || finished_at === null ? null : finished_at - started_at,
    model_calls,
    input_tokens,
    output_tokens,
  };
}

/** A part of an owner's or a session's key. A label can also be anything else, which names nobody. */
function idIn(label: string | null, part: number): string | null {
  return label?.includes("/") ? unescape(label.split("/").at(part) ?? label) : null;
}
