import { z } from "zod";
import { jsonIn } from "../json.ts";
import { numeric, truth } from "../lenient.ts";

export const HOSTED_EMBEDDING = { model: "Qwen/Qwen3-Embedding-4B", base_url: "https://api.deepinfra.com/v1/openai" };
export const HOSTED_CHAT_URL = "https://openrouter.ai/api/v1";
export const DEFAULT_CHAT_MODEL = "openai/gpt-6-luna";
export const HOSTED_ANTHROPIC_URL = "https://api.anthropic.com";
export const HOSTED_RERANK_URL = "https://api.deepinfra.com/v1/inference";

/** A provider is in use once it has a key, or a URL other than the hosted default. */
export function isConfigured({ api_key, base_url }: { api_key: string; base_url: string }, hostedUrl: string): boolean {
  return api_key !== "" || ![hostedUrl, ""].includes(base_url);
}

const count = numeric(z.int().positive());
const whole = numeric(z.int().nonnegative());
const amount = numeric(z.number().positive());
const share = numeric(z.number().min(0).max(1));
const text = z.string().trim();

/** Lists and maps come from the environment as JSON. */
function json<Schema extends z.ZodType>(schema: Schema): z.ZodType<z.output<Schema>> {
  return z.preprocess((value) => typeof value === "string" ? jsonIn(value) ?? value : value, schema);
}

function section<Shape extends z.ZodRawShape>(shape: Shape): z.ZodPrefault<z.ZodObject<Shape>> {
  return z.object(shape).prefault({} as never);
}

function isTimeZone(name: string): boolean {
  try {
    return name === "UTC" || Boolean(Temporal.Now.zonedDateTimeISO(name));
  } catch {
    return false;
  }
}

/** Every setting, under the name that it has in `everos.toml`. `config/everos.toml` describes each. */
export const settingsSchema = z.object({
  memory: section({
    timezone: text.refine(isTimeZone, "expected an IANA time zone such as Europe/Lisbon").default("UTC"),
    mask_secrets: truth.default(true),
    retention_days: numeric(z.number().min(0).max(36_500)).default(0),
  }),
  api: section({
    host: text.min(1).default("127.0.0.1"),
    port: numeric(z.int().min(0).max(65535)).default(8000),
    allowed_hosts: json(z.array(text)).default([]),
    allowed_origins: json(z.array(text)).default([]),
    max_body_bytes: count.default(32 * 2 ** 20),
  }),
  llm: section({
    model: text.default(DEFAULT_CHAT_MODEL),
    api_key: text.default(""),
    base_url: text.default(HOSTED_CHAT_URL),
    timeout_seconds: amount.default(60),
    stall_seconds: amount.optional(),
    max_concurrent: count.default(20),
    max_input_tokens: count.default(16_000),
    extra: json(z.record(z.string(), z.unknown())).default({}),
  }),
  proxy: section({
    base_url: text.default(""),
    api_key: text.default(""),
    anthropic_base_url: text.default(HOSTED_ANTHROPIC_URL),
    anthropic_api_key: text.default(""),
    max_tokens: count.default(1000),
  }),
  embedding: section({
    model: text.default(HOSTED_EMBEDDING.model),
    api_key: text.default(""),
    base_url: text.default(HOSTED_EMBEDDING.base_url),
    dim: count.optional(),
    dimensions: count.optional(),
    timeout_seconds: amount.default(30),
    batch_size: count.default(10),
    max_concurrent: count.default(10),
    query_prefix: z.string().default(""),
    passage_prefix: z.string().default(""),
    related_cosine: amount.refine((cosine) => cosine <= 1, "A cosine is at most 1").optional(),
    pooling: z.enum(["mean", "cls"]).default("mean"),
    cache_dir: text.default(""),
    hub_url: text.default("https://huggingface.co"),
    hub_token: text.default(""),
  }),
  rerank: section({
    provider: z.enum(["deepinfra", "vllm", "dashscope"]).default("deepinfra"),
    model: text.default("Qwen/Qwen3-Reranker-4B"),
    api_key: text.default(""),
    base_url: text.default(HOSTED_RERANK_URL),
    timeout_seconds: amount.default(30),
    batch_size: count.default(10),
    max_concurrent: count.default(5),
  }),
  decider: section({
    model: text.default(""),
    api_key: text.default(""),
    base_url: text.default(""),
    max_rounds: count.default(3),
    seed_topk: count.default(50),
    subq_topk: count.default(20),
    max_subqueries: count.default(3),
    deadline_seconds: amount.default(15),
  }),
  multimodal: section({
    model: text.default("google/gemini-3.8-flash"),
    api_key: text.default(""),
    base_url: text.default(HOSTED_CHAT_URL),
    timeout_seconds: amount.default(120),
    extra: json(z.record(z.string(), z.unknown())).default({}),
    max_concurrency: count.default(4),
    http_uri_allow_hosts: json(z.array(text)).default([]),
    file_uri_allow_dirs: json(z.array(text)).default([]),
    file_uri_max_bytes: count.default(50 * 2 ** 20),
    max_stored_upload_bytes: count.default(10 * 2 ** 30),
  }),
  parsing: section({
    timeout_seconds: amount.default(120),
    max_memory_mb: count.default(1536),
    max_unpacked_bytes: count.default(256 * 2 ** 20),
    ocr_languages: json(z.array(text).min(1)).default(["eng"]),
    ocr_data_dir: text.default(""),
    libreoffice: text.min(1).default("soffice"),
  }),
  memorize: section({
    mode: z.enum(["agent", "chat"]).default("agent"),
    session_lock_timeout_seconds: amount.default(360),
    async_queue: section({
      enabled: truth.default(true),
      max_pending_per_session: count.default(2_000),
      max_pending_total: count.default(20_000),
      max_payload_bytes: count.default(4 * 2 ** 20),
      row_retention_hours: amount.default(168),
    }),
  }),
  boundary_detection: section({
    detector: z.enum(["local", "model"]).default("local"),
    hard_token_limit: count.default(65_536),
    hard_msg_limit: count.default(500),
    max_group_size: count.default(100),
    soft_token_limit: count.default(12_000),
    soft_msg_limit: count.default(64),
    gap_seconds: amount.default(4 * 3600),
    idle_seconds: amount.default(300),
    long_idle_seconds: amount.default(6 * 3600),
  }),
  agent_memory: section({
    case_gate_enabled: truth.default(false),
  }),
  reflection: section({
    max_tokens: count.default(100_000),
    max_merges: count.default(50),
  }),
  clustering: section({
    threshold: share.default(0.65),
    time_window_days: amount.default(7),
  }),
  knowledge: section({
    max_upload_bytes: count.default(50 * 2 ** 20),
  }),
  cascade: section({
    scan_interval_seconds: amount.default(30),
    enabled: truth.default(true),
    watcher_enabled: truth.default(true),
    disabled: truth.default(false),
    disable_watcher: truth.default(false),
  }).transform((cascade) => ({
    // Each switch has two names, and either turns it off.
    ...cascade,
    enabled: cascade.enabled && !cascade.disabled,
    watcher_enabled: cascade.watcher_enabled && !cascade.disable_watcher,
  })),
  logging: section({
    level: text.toLowerCase().pipe(z.enum(["debug", "info", "warn", "warning", "error", "critical"])).default("info"),
  }),
  database: section({
    url: text.regex(/^(postgres(ql)?:\/\/.+)?$/, "expected postgres://user:password@host/database").default(""),
    pool_size: count.default(10),
  }),
  index: section({
    // `lancedb` is EverOS's default, and gets ours.
    backend: z.enum(["orama", "lancedb", "milvus"]).default("orama"),
    memory_budget_mb: whole.default(0),
  }),
  milvus: section({
    uri: text.default(""),
    token: text.default(""),
    db_name: text.default(""),
    consistency_level: z.enum(["Strong", "Bounded", "Session", "Eventually"]).default("Strong"),
    collection_prefix: text.regex(/^[A-Za-z_]\w{0,199}$/, "expected letters, digits and underscores")
      .default("everkeep"),
  }),
  ome: section({
    max_concurrent_runs: count.default(20),
    run_timeout_seconds: whole.default(1800),
  }),
  observability: section({
    enabled: truth.default(false),
    endpoint: text.refine((url) => url === "" || URL.canParse(url), "expected a URL").default(""),
    headers: json(z.record(z.string(), z.string())).default({}),
    service_name: text.default(""),
    sample_rate: share.default(1),
  }),
});

export type Settings = z.output<typeof settingsSchema>;

/** Keys of EverOS that mean nothing here. They are not typos, so they are passed over in silence. */
export const IGNORED_SETTINGS: readonly RegExp[] = [
  /^(sqlite|lancedb)(\.|$)/,
  /^observability\.(capture_content|exporter|emit_recall_scores|recall_hit_threshold)$/,
  /^(embedding|rerank)\.(max_retries|query_max_concurrent)$/,
  /^decider\.(rrf_k|no_new_core_patience|per_subquery_guarantee|retries|retry_backoff_seconds)$/,
  /^decider\.(core_overflow|full_text|fallback_core)$/,
  /^memorize\.async_queue\.(max_concurrency|scan_interval_seconds|max_attempts|retry_backoff_seconds|max_replays)$/,
  /^knowledge\.search(\.|$)/,
  /^cascade\.optimize_/,
];
