// This node's figures, for Prometheus and for the console.

import { z } from "zod";
import { formatTime } from "../../memory/time.ts";
import { OPEN_STATUSES, openRuns } from "../../store/runs/counts.ts";
import { numeric } from "../../support/lenient.ts";
import { reading, type Sample } from "../../support/telemetry/metric.ts";
import { KEPT_MINUTES } from "../../support/telemetry/traffic.ts";
import { VERSION } from "../../support/version.ts";
import { defineOperation } from "../operation.ts";
import type { Services } from "../services.ts";
import { queueState } from "../work/tasks.ts";

/** What this process has counted, and the state of the queues and indexes now. */
export async function metrics(services: Services): Promise<string> {
  const { telemetry, scheduler, database, backfill, reader, chat, embedder, clock } = services;
  const strategies = scheduler.registry.enabled().filter(({ execute }) => execute).map(({ name }) => name);
  const runs = [...await openRuns(database.sql, strategies)].flatMap(([strategy, counts]) =>
    OPEN_STATUSES.map((status): Sample => [{ strategy, status }, counts[status]])
  );
  const tasks = await queueState(database.sql);
  const oldestSeconds = tasks.oldest === null ? 0 : (clock.now() - tasks.oldest) / 1000;
  const providers = Object.entries({ chat, embedding: embedder })
    .flatMap(([kind, provider]): Sample[] => provider ? [[{ kind }, provider.problem === null ? 1 : 0]] : []);
  return [
    telemetry.metrics(),
    reading("everkeep_build_info", "The version, as a label.", [[{ version: VERSION }, 1]]),
    reading("everkeep_runs", "Runs that are waiting, under way or given up.", runs),
    reading("everkeep_tasks_pending", "Unfinished tasks.", tasks.pending),
    reading("everkeep_tasks_oldest_age_seconds", "Age of the oldest unfinished task.", oldestSeconds),
    reading("everkeep_provider_up", "Whether the provider is answering.", providers),
    reading("everkeep_index_pending_vectors", "Passages still to embed.", await backfill.pending()),
    reading("everkeep_index_loaded_owners", "Owners whose index is in memory.", reader.budget.ownersElsewhere),
    reading("everkeep_index_memory_bytes", "Estimated size of those indexes.", reader.budget.bytes),
  ].join("");
}

const minuteSchema = z.object({
  starts_at: z.string(),
  requests: z.int(),
  adds: z.int(),
  searches: z.int().describe("Recalls included"),
  errors: z.int().describe("Answers of 500 and above"),
  mean_request_ms: z.number().nullable(),
  runs: z.int().describe("Runs that succeeded"),
  failed_attempts: z.int(),
  model_calls: z.int().describe("To chat models, as are the tokens"),
  input_tokens: z.int(),
  output_tokens: z.int(),
});

export const traffic = defineOperation({
  summary: "Count this node's requests, runs and model tokens in each recent minute",
  access: "admin",
  input: z.object({ minutes: numeric(z.int().min(1).max(KEPT_MINUTES)).default(60) }),
  output: z.object({ minutes: z.array(minuteSchema).describe("Oldest first. The last is still under way") }),

  run: ({ minutes }, { services: { telemetry, settings } }) =>
    Promise.resolve({
      minutes: telemetry.traffic.recent(minutes).map(({ startsAt, requestMs, ...counts }) => ({
        starts_at: formatTime(startsAt, settings.memory.timezone),
        ...counts,
        mean_request_ms: counts.requests > 0 ? requestMs / counts.requests : null,
      })),
    }),
});
