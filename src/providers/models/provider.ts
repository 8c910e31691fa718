// One request to a model provider, and what it means when that fails. Chat, embeddings and reranking all come here.

import { jsonIn } from "../../support/json.ts";

/** A provider's section of the settings. */
export interface Provider {
  section: string;
  model: string;
  api_key: string;
  base_url: string;
  timeout_seconds: number;
}

/**
 * - `settings`: a person has to mend something, such as the key, the model's name or the credit.
 * - `busy`: it is over a rate limit, or said when to come back.
 * - `unreachable`, `timeout`: there was no reply.
 * - `oversized`: this request or its answer does not fit; a smaller one may.
 * - `refused`: it will not answer this request.
 * - `format`: it does not take this way of asking for JSON.
 * - `rejected` (a 4xx) and `unclear`: it could be this request or every request. Only a test request tells.
 */
export type FailureKind =
  | "settings"
  | "busy"
  | "unreachable"
  | "timeout"
  | "oversized"
  | "refused"
  | "format"
  | "rejected"
  | "unclear";

/** Its message goes on from the provider's name. The provider's own words may quote users' text, so they stay private. */
export class ProviderError extends Error {
  override readonly name = "ProviderError";
  readonly status?: number;
  readonly retryAfterMs?: number;
  readonly #words: string;

  constructor(
    readonly kind: FailureKind,
    message: string,
    { status, words = "", retryAfterMs }: Partial<Complaint> = {},
  ) {
    super(message);
    this.status = status;
    this.retryAfterMs = retryAfterMs;
    this.#words = words;
  }

  mentions(pattern: string | RegExp): boolean {
    return this.#words.search(pattern) >= 0;
  }
}

interface Complaint {
  status: number;
  words: string;
  retryAfterMs?: number;
}

interface Failing {
  error?: { code?: unknown };
}

const MAX_WORDS = 4000;
const MAX_RETRY_AFTER_MS = 300_000;

const NO_CREDIT = /insufficient_quota|credit balance|insufficient (credits|balance|funds)/i;
const BAD_KEY = /api[ _]key (is )?(not valid|invalid|expired)|(invalid|incorrect)[ _]api[ _]key/i;
const BAD_MODEL =
  /not a valid model|(invalid|unknown)[ _]model|model_(not_found|decommissioned)|model\b.{0,100}(not (found|exist)|decommissioned|deprecated|retired)/i;
const OVERSIZED =
  /context[ _](length|window|size)|too (long|large|many tokens)|maximum (context|prompt length|allowed input)|input token count|reduce the length/i;
/** Waiting does not help a request that is larger than the whole limit. Other 429s speak of tokens too. */
const ABOVE_WHOLE_LIMIT = /request too large/i;
const FILTERED = /content[ _](filter|management|policy)|moderation|flagged/i;
const FORMAT = /response_format|json_schema|json_object|structured output/i;

/** Posts JSON, and returns the object that comes back. Every failure but an abort is a `ProviderError`. */
export async function exchange(provider: Provider, path: string, body: string, signal?: AbortSignal): Promise<object> {
  const { section, api_key, base_url, timeout_seconds } = provider;
  const deadline = AbortSignal.timeout(Math.ceil(timeout_seconds * 1000));
  let response: Response, text: string;
  try {
    response = await fetch(base_url.replace(/\/+$/, "") + path, {
      method: "POST",
      headers: { "content-type": "application/json", ...api_key && { authorization: `Bearer ${api_key}` } },
      body,
      signal: AbortSignal.any([deadline, ...signal ? [signal] : []]),
    });
    text = await response.text();
  } catch {
    signal?.throwIfAborted();
    throw deadline.aborted
      ? new ProviderError("timeout", `did not answer in ${timeout_seconds} s: see timeout_seconds under [${section}]`)
      : new ProviderError("unreachable", `cannot be reached: check base_url under [${section}]`);
  }
  const retryAfterMs = waitAskedBy(response.headers);
  if (!response.ok) {
    throw failureOf(provider, { status: response.status, words: text.slice(0, MAX_WORDS), retryAfterMs });
  }

  const reply = jsonIn(text) as Failing & { choices?: Failing[] };
  if (typeof reply !== "object" || !reply) {
    throw new ProviderError("unclear", `sent a reply that is not JSON: check base_url under [${section}]`);
  }
  // OpenRouter has sent its 200 by the time the model behind it fails.
  const error = reply.error ?? reply.choices?.[0]?.error;
  if (!error) return reply;
  const words = JSON.stringify(error).slice(0, MAX_WORDS);
  throw failureOf(provider, { status: Number(error.code) || 500, words, retryAfterMs });
}

function failureOf(provider: Provider, complaint: Complaint): ProviderError {
  const [kind, message] = diagnose(provider, complaint);
  return new ProviderError(kind, message, complaint);
}

function diagnose({ section, model }: Provider, { status, words, retryAfterMs }: Complaint): [FailureKind, string] {
  const mend = (keys: string): string => `check ${keys} under [${section}], then restart`;
  const badKey = `refuses the key (${status}): ${mend("api_key")}`;
  const badModel = `"${model}" is unknown to its provider, or retired (${status}): ${mend("model and base_url")}`;
  const noCredit = `is out of credit (${status}): top up the account of api_key under [${section}]`;

  if (status === 401) return ["settings", badKey];
  if (status === 404) return ["settings", badModel];
  if (status === 402 || (status === 429 && NO_CREDIT.test(words))) return ["settings", noCredit];
  if (status === 429 && !ABOVE_WHOLE_LIMIT.test(words)) return ["busy", "is over its rate limit (429)"];
  if (status >= 500 && retryAfterMs !== undefined) return ["busy", `is overloaded (${status})`];
  if (status === 413 || OVERSIZED.test(words)) return ["oversized", "found the request too long"];
  if (FILTERED.test(words)) return ["refused", "filtered the request"];
  if (status >= 500) return ["unclear", `answered with error ${status}`];
  if (FORMAT.test(words)) return ["format", "takes no response format that we know"];
  // These words might be quoted from the request, so they are believed only once a test request gets them too.
  if (NO_CREDIT.test(words)) return ["rejected", noCredit];
  if (BAD_MODEL.test(words)) return ["rejected", badModel];
  if (status === 403 || BAD_KEY.test(words)) return ["rejected", badKey];
  return ["rejected", `"${model}" rejected the request (${status}): if it rejects all, ${mend("the settings")}`];
}

/** `Retry-After` holds seconds or a date (RFC 9110). Azure also sends milliseconds. */
function waitAskedBy(headers: Headers): number | undefined {
  const after = headers.get("retry-after") ?? "";
  const waits = [
    parseFloat(headers.get("retry-after-ms") ?? ""),
    Number(after || NaN) * 1000,
    Date.parse(after) - Date.now(),
  ];
  const wait = waits.find(Number.isFinite);
  return wait === undefined ? undefined : Math.min(Math.max(Math.ceil(wait), 0), MAX_RETRY_AFTER_MS);
}
