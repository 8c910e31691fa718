import process from "node:process";
import type { Clock } from "../clock.ts";
import { logRequest } from "../log.ts";
import { type ModelCall, onModelCall } from "../model_calls.ts";
import { importOnDemand } from "../packages.ts";
import type { Settings } from "../settings/schema.ts";
import { Counter, Histogram, reading } from "./metric.ts";
import type { Tracing } from "./tracing.ts";
import { Traffic } from "./traffic.ts";

const REQUEST_SECONDS = [0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.25, 0.5, 0.75, 1, 2.5, 5, 7.5, 10];
const WORK_SECONDS = [0.01, 0.05, 0.25, 1, 2.5, 5, 10, 30, 60, 300];

export interface ObservedRequest {
  requestId: string;
  method: string;
  /** The route's template, since a path can hold ids and would make labels without end. */
  path: string;
  headers: Headers;
  /** The console is no part of the traffic. It reads every few seconds, so reads that succeed are not logged either. */
  from: "app" | "console view" | "console edit";
}

export async function startTelemetry(settings: Settings["observability"], clock: Clock): Promise<Telemetry> {
  if (!settings.enabled) return new Telemetry(clock, null);
  const url = import.meta.resolve("./tracing.ts");
  const { Tracing } = await importOnDemand<typeof import("./tracing.ts")>("tracing", url);
  return new Telemetry(clock, new Tracing(settings));
}

/** Sees each request, attempt and model call once, and feeds the metrics, the traffic series, the log and traces. */
export class Telemetry {
  readonly traffic: Traffic;
  readonly #listening = onModelCall((call) => this.#modelCall(call));
  readonly #metrics = {
    requests: new Counter("everos_http_requests_total", "HTTP requests answered."),
    requestSeconds: new Histogram("everos_http_request_duration_seconds", "Time to answer.", REQUEST_SECONDS),
    attempts: new Counter("everkeep_run_attempts_total", "Attempts at runs, by how they ended."),
    attemptSeconds: new Histogram("everkeep_run_attempt_duration_seconds", "Time an attempt took.", WORK_SECONDS),
    modelCalls: new Counter("everkeep_model_calls_total", "Requests to model providers."),
    modelSeconds: new Histogram("everkeep_model_call_duration_seconds", "Time a provider took.", WORK_SECONDS),
    tokens: new Counter("everkeep_model_tokens_total", "Tokens that providers reported."),
  };

  constructor(clock: Clock, private readonly tracing: Tracing | null) {
    this.traffic = new Traffic(clock);
  }

  async request(request: ObservedRequest, respond: () => Promise<Response>): Promise<Response> {
    const { requestId, method, path, headers, from } = request;
    const startedAt = performance.now();
    const response = await (this.tracing?.around({
      name: `${method} ${path}`,
      kind: "SERVER",
      attributes: { "http.request.method": method, "http.route": path, "everkeep.request_id": requestId },
      traceparent: headers.get("traceparent"),
      summarise: ({ status }) => ({ attributes: { "http.response.status_code": status }, failed: status >= 500 }),
    }, respond) ?? respond());
    const ms = performance.now() - startedAt;
    const { status } = response;

    this.#metrics.requests.add({ method, path, status });
    this.#metrics.requestSeconds.observe({ method, path }, ms / 1000);
    if (from !== "console view" || status >= 400) logRequest(requestId, method, path, status, ms);
    if (from !== "app") return response;
    const minute = this.traffic.now;
    minute.requests++;
    minute.requestMs += ms;
    if (path.endsWith("/memory/add")) minute.adds++;
    if (path.endsWith("/search") || path.endsWith("/recall")) minute.searches++;
    if (status >= 500) minute.errors++;
    return response;
  }

  async attempt<Verdict extends { outcome: string }>(
    { id, strategy, attempt }: { id: string; strategy: string; attempt: number },
    perform: () => Promise<Verdict>,
  ): Promise<Verdict> {
    const startedAt = performance.now();
    const verdict = await (this.tracing?.around({
      name: `run ${strategy}`,
      kind: "CONSUMER",
      attributes: { "everkeep.run_id": id, "everkeep.strategy": strategy, "everkeep.attempt": attempt },
      summarise: (ended) => ({ attributes: { "everkeep.outcome": ended.outcome }, failed: "error" in ended }),
    }, perform) ?? perform());
    const { outcome } = verdict;

    this.#metrics.attempts.add({ strategy, outcome });
    this.#metrics.attemptSeconds.observe({ strategy }, (performance.now() - startedAt) / 1000);
    if (outcome === "success") this.traffic.now.runs++;
    if (outcome === "failed" || outcome === "dead_letter") this.traffic.now.failed_attempts++;
    return verdict;
  }

  /** What this process has counted, in Prometheus's format. */
  metrics(): string {
    const { user, system } = process.cpuUsage();
    const { rss, heapUsed } = Deno.memoryUsage();
    return [
      ...Object.values(this.#metrics),
      reading("process_cpu_seconds_total", "User and system CPU time.", (user + system) / 1e6),
      reading("process_resident_memory_bytes", "Resident memory.", rss),
      reading("process_heap_bytes", "JavaScript heap in use.", heapUsed),
      reading("process_start_time_seconds", "When the process started.", performance.timeOrigin / 1000),
    ].join("");
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#listening[Symbol.dispose]();
    await this.tracing?.close();
  }

  #modelCall(call: ModelCall): void {
    const { kind, name, model, inputTokens, outputTokens, ms, ok } = call;
    const { modelCalls, modelSeconds, tokens } = this.#metrics;
    modelCalls.add({ kind, model, name, outcome: ok ? "success" : "failure" });
    modelSeconds.observe({ kind, model }, ms / 1000);
    tokens.add({ kind, model, name, direction: "input" }, inputTokens);
    tokens.add({ kind, model, name, direction: "output" }, outputTokens);
    this.tracing?.modelCall(call);
    if (kind !== "chat") return;
    const minute = this.traffic.now;
    minute.model_calls++;
    minute.input_tokens += inputTokens;
    minute.output_tokens += outputTokens;
  }
}
