// Imported only when `[observability]` is enabled. Spans hold names, ids and counts, never users' text.

import { AsyncLocalStorage } from "node:async_hooks";
import {
  type Attributes,
  type Context,
  ROOT_CONTEXT,
  SpanKind,
  SpanStatusCode,
  trace,
  type Tracer,
} from "@opentelemetry/api";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { detectResources, envDetector, resourceFromAttributes } from "@opentelemetry/resources";
import {
  BatchSpanProcessor,
  ParentBasedSampler,
  TraceIdRatioBasedSampler,
  TracerProvider,
} from "@opentelemetry/sdk-trace";
import { messageOf } from "../errors.ts";
import { log } from "../log.ts";
import type { ModelCall } from "../model_calls.ts";
import { endsWithin } from "../pacing.ts";
import type { Settings } from "../settings/schema.ts";
import { VERSION } from "../version.ts";

const FLUSH_MS = 2000;

export interface SpanOptions<Result> {
  name: string;
  kind: "SERVER" | "CONSUMER";
  attributes: Attributes;
  /** The caller's W3C header. Without one the span starts a trace. */
  traceparent?: string | null;
  summarise(result: Result): { attributes: Attributes; failed: boolean };
}

export class Tracing {
  readonly #provider: TracerProvider;
  readonly #tracer: Tracer;
  readonly #current = new AsyncLocalStorage<Context>();

  constructor({ endpoint, headers, service_name, sample_rate }: Settings["observability"]) {
    const exporter = new OTLPTraceExporter({ url: tracesUrl(endpoint), headers });
    this.#provider = new TracerProvider({
      resource: resourceFromAttributes({ "service.name": "everos", "service.version": VERSION })
        .merge(detectResources({ detectors: [envDetector] }))
        .merge(resourceFromAttributes(service_name ? { "service.name": service_name } : {})),
      sampler: new ParentBasedSampler({ root: new TraceIdRatioBasedSampler(sample_rate) }),
      spanProcessors: [new BatchSpanProcessor({ exporter, scheduledDelayMillis: 1000 })],
    });
    this.#tracer = this.#provider.getTracer("everkeep", VERSION);
  }

  async around<Result>(options: SpanOptions<Result>, work: () => Promise<Result>): Promise<Result> {
    const { name, kind, attributes, traceparent, summarise } = options;
    const span = this.#tracer.startSpan(name, { kind: SpanKind[kind], attributes }, callerOf(traceparent));
    let failed = true;
    try {
      const result = await this.#current.run(trace.setSpan(ROOT_CONTEXT, span), work);
      const summary = summarise(result);
      span.setAttributes(summary.attributes);
      failed = summary.failed;
      return result;
    } finally {
      span.setStatus({ code: failed ? SpanStatusCode.ERROR : SpanStatusCode.UNSET }).end();
    }
  }

  modelCall({ kind, name, model, inputTokens, outputTokens, ms, ok }: ModelCall): void {
    const attributes = {
      "gen_ai.operation.name": kind === "embedding" ? "embeddings" : kind,
      "gen_ai.request.model": model,
      "gen_ai.usage.input_tokens": inputTokens,
      "gen_ai.usage.output_tokens": outputTokens,
      "everkeep.question": name,
    };
    const options = { kind: SpanKind.CLIENT, attributes, startTime: Date.now() - ms };
    this.#tracer.startSpan(`${kind} ${model}`, options, this.#current.getStore() ?? ROOT_CONTEXT)
      .setStatus({ code: ok ? SpanStatusCode.UNSET : SpanStatusCode.ERROR }).end(Date.now());
  }

  /** A collector that is down does not hold up a stop. */
  async close(): Promise<void> {
    const report = (error: unknown): void => log.warn`The last traces were not sent: ${messageOf(error)}`;
    await endsWithin(FLUSH_MS, this.#provider.shutdown().catch(report));
  }
}

/** A collector's bare address gets the standard path. Blank leaves it to `OTEL_EXPORTER_OTLP_ENDPOINT`. */
function tracesUrl(endpoint: string): string | undefined {
  if (endpoint === "") return undefined;
  return new URL(endpoint).pathname === "/" ? new URL("v1/traces", endpoint).href : endpoint;
}

function callerOf(traceparent?: string | null): Context {
  const [, traceId, spanId, flags] = /^00-([0-9a-f]{32})-([0-9a-f]{16})-([0-9a-f]{2})$/.exec(traceparent ?? "") ?? [];
  if (!traceId) return ROOT_CONTEXT;
  return trace.setSpanContext(ROOT_CONTEXT, { traceId, spanId, traceFlags: parseInt(flags, 16), isRemote: true });
}
