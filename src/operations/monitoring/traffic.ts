import { z } from "zod";
import { formatTime } from "../../memory/time.ts";
import { KEPT_MINUTES } from "../../support/telemetry/traffic.ts";
import { numeric } from "../../support/lenient.ts";
import { defineOperation } from "../operation.ts";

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
  method: "GET",
  path: "/traffic",
  summary: "Count this node's requests, runs and model tokens in each recent minute",
  access: "admin",
  input: z.object({ minutes: numeric(z.int().min(1).max(KEPT_MINUTES)).default(60) }),
  output: z.object({ minutes: z.array(minuteSchema).describe("Oldest first. The last is still under way") }),
  reach: () => ({}),

  run: ({ minutes }, { services: { telemetry, settings } }) =>
    Promise.resolve({
      minutes: telemetry.traffic.recent(minutes).map((minute) => ({
        starts_at: formatTime(minute.startsAt, settings.memory.timezone),
        requests: minute.requests,
        adds: minute.adds,
        searches: minute.searches,
        errors: minute.errors,
        mean_request_ms: minute.requests > 0 ? minute.requestMs / minute.requests : null,
        runs: minute.runs,
        failed_attempts: minute.failedAttempts,
        model_calls: minute.modelCalls,
        input_tokens: minute.inputTokens,
        output_tokens: minute.outputTokens,
      })),
    }),
});
