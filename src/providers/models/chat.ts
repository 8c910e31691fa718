import { z } from "zod";
import { estimateTokens } from "../../memory/text.ts";
import { ChatError } from "../../support/chat.ts";
import { type Clock, systemClock } from "../../support/clock.ts";
import { log } from "../../support/log.ts";
import { endsWithin } from "../../support/pacing.ts";
import { HOSTED_CHAT_URL, isConfigured } from "../../support/settings/schema.ts";
import { AdaptiveLimit } from "./adaptive_limit.ts";
import {
  ChatEndpoint,
  type ChatSettings,
  type ContentPart,
  type Format,
  FORMATS,
  HANDOVER,
  type Question,
} from "./chat_endpoint.ts";
import { type Provider, ProviderError } from "./provider.ts";

export type { ChatSettings, ContentPart, Question };

export interface ChatModel {
  /** Why the provider is failing, since when and what to do, or null when all is well. */
  readonly problem: string | null;
  /**
   * Rejects with a `ChatError` on a refusal, a cut-off or an answer that does not fit the schema. During an outage
   * it rejects at once, with `retryAfterMs`, so that a run waits without spending its retries.
   */
  ask<Answer>(question: Question<Answer>): Promise<Answer>;
}

/** Null until a key or another URL is set. */
export function createChatModel(settings: ChatSettings, clock: Clock = systemClock): ChatModel | null {
  if (!isConfigured(settings, HOSTED_CHAT_URL)) return null;
  const provider = { section: "llm", ...settings, base_url: settings.base_url || HOSTED_CHAT_URL };
  return new GuardedChatModel(provider, clock);
}

/** Any working model can answer this, but only by following the schema: the words do not name its key. */
export const CANARY: Question<{ is_ready: boolean }> = {
  name: "canary",
  schema: z.object({ is_ready: z.boolean() }),
  system: "This is a connection test.",
  user: "Can you take requests?",
};
const CANARY_SECONDS = 20;
/** While the model is out or stalled, how long a question waits to hear whether that is over. */
const RECOVERY_PATIENCE_MS = 3000;
const MIN_PAUSE_MS = 1000;
const MAX_PAUSE_MS = 30_000;
/** Well under the 30 s that clients commonly wait. Someone who raised the timeout has a slow model, and waits longer. */
const STALL = { seconds: 20, shareOfTimeout: 1 / 3 };
/** No model's context is too small for data of this size. */
const MAX_SHORT_TOKENS = 500;

/**
 * A circuit breaker. When a failure could be the provider's or the question's, a canary question decides: so rubbish
 * for everyone is an outage, and rubbish for one conversation holds up nobody else. It also finds the format.
 */
class GuardedChatModel implements ChatModel {
  readonly #endpoint: ChatEndpoint;
  readonly #limit: AdaptiveLimit;
  readonly #stallMs: number;
  #format: Format = FORMATS[0];
  #outage: { since: number; until: number; reason: string } | null = null;
  #checking: Promise<void> | null = null;
  /** When a question last waited in vain for a stall to end. */
  #gaveUpAt = -Infinity;

  constructor(private readonly provider: Provider & ChatSettings, private readonly clock: Clock) {
    const { timeout_seconds, stall_seconds, max_concurrent = Infinity } = provider;
    this.#endpoint = new ChatEndpoint(provider, provider);
    this.#limit = new AdaptiveLimit(max_concurrent, timeout_seconds * 1000);
    this.#stallMs = 1000 * (stall_seconds ?? Math.max(STALL.seconds, STALL.shareOfTimeout * timeout_seconds));
  }

  get problem(): string | null {
    if (!this.#outage) return this.#endpoint.silentMs >= this.#stallMs ? `The chat model ${this.#stall()}` : null;
    return `The chat model ${this.#outage.reason}. Work has waited for ${ageOf(this.clock.now() - this.#outage.since)}`;
  }

  ask<Answer>(question: Question<Answer>): Promise<Answer> {
    return question.urgent ? this.#askUnlessStalled(question) : this.#ask(question);
  }

  async #askUnlessStalled<Answer>(question: Question<Answer>): Promise<Answer> {
    const patience = new AbortController();
    const signal = AbortSignal.any([patience.signal, ...question.signal ? [question.signal] : []]);
    const answer = this.#ask({ ...question, signal });
    const recoveryMs = Math.min(RECOVERY_PATIENCE_MS, this.#stallMs);
    // Or a queue of flushes would each wait that long in turn.
    const hasJustWaited = performance.now() - this.#gaveUpAt < recoveryMs;
    let left = Math.max(this.#stallMs - this.#endpoint.silentMs, hasJustWaited ? 1 : recoveryMs);
    for (; left > 0; left = this.#stallMs - this.#endpoint.silentMs) {
      if (await endsWithin(left, answer)) return await answer;
    }
    if (!hasJustWaited) this.#gaveUpAt = performance.now();
    const reason = this.#stall();
    log.warn`The chat model ${reason}`;
    patience.abort(HANDOVER);
    throw new ChatError("outage", reason, MIN_PAUSE_MS);
  }

  #stall(): string {
    return `"${this.provider.model}" has taken requests and answered none for ${ageOf(this.#endpoint.silentMs)}: ` +
      `check its server or, if it is only slow, raise timeout_seconds under [${this.provider.section}]`;
  }

  async #ask<Answer>(question: Question<Answer>): Promise<Answer> {
    if (this.#outage && this.clock.now() >= this.#outage.until) await endsWithin(RECOVERY_PATIENCE_MS, this.#check());
    for (let tries = 1;; tries++) {
      this.#throwIfOut();
      // The place is kept until the failure is understood, or the whole queue would run into it.
      using _place = await this.#limit.take(question.urgent ?? false, question.signal);
      this.#throwIfOut();
      const [format, replies, started] = [this.#format, this.#endpoint.replies, performance.now()];
      try {
        const answer = await this.#endpoint.request(question, format);
        this.#limit.answeredIn(performance.now() - started);
        return answer;
      } catch (error) {
        if (!(error instanceof ProviderError)) throw error;
        if (error.kind === "timeout" || error.kind === "busy") this.#limit.backOff();
        // Others were answered meanwhile, so it may only have stood in the server's queue.
        const wasCrowdedOut = error.kind === "timeout" && this.#endpoint.replies > replies;
        if (!wasCrowdedOut) await this.#learnFrom(error, format);
        this.#throwIfOut();
        const mayDoBetter = wasCrowdedOut || this.#format !== format;
        if (!mayDoBetter || tries === FORMATS.length) throw ownFailureOf(question, error);
      }
    }
  }

  async #learnFrom(error: ProviderError, format: Format): Promise<void> {
    if (isOutage(error)) this.#pause(error);
    else if (error.kind === "format") this.#format = FORMATS[FORMATS.indexOf(format) + 1] ?? format;
    else if (error.kind !== "oversized" && error.kind !== "refused" && !this.#outage) await this.#check();
  }

  #check(): Promise<void> {
    return this.#checking ??= this.#askCanary().finally(() => this.#checking = null);
  }

  /** Always starts from the best format, so that one lost in a bad moment comes back. */
  async #askCanary(): Promise<void> {
    const signal = AbortSignal.timeout(CANARY_SECONDS * 1000);
    const failureIn = (format: Format): Promise<ProviderError | null> =>
      this.#endpoint.request({ ...CANARY, signal }, format).then(
        () => null,
        (error) => error instanceof ProviderError ? error : this.#canaryTimeout(),
      );
    let failure: ProviderError | undefined;
    let silentSince = 0;
    for (const format of FORMATS) {
      const replies = this.#endpoint.replies;
      const asking = failureIn(format);
      silentSince = performance.now() - this.#endpoint.silentMs;
      const found = await asking;
      if (!found) {
        // The best format may only have met the end of a blip.
        this.#format = failure && await failureIn(FORMATS[0]) ? format : FORMATS[0];
        if (this.#outage) log.info`The chat model answers again`;
        this.#outage = null;
        return;
      }
      if (found.kind === "timeout" && this.#endpoint.replies > replies && !this.#outage) return;
      const isFinal = isOutage(found) || found.kind === "timeout";
      if (isFinal || failure === undefined || failure.kind === "format") failure = found;
      if (isFinal) break;
    }
    this.#pause(failure!, failure!.kind === "timeout" ? performance.now() - silentSince : 0);
  }

  #canaryTimeout(): ProviderError {
    const { model, section } = this.provider;
    return new ProviderError(
      "timeout",
      `"${model}" takes requests and does not answer: check its server, and timeout_seconds under [${section}]`,
    );
  }

  /** The pause is a tenth of the outage so far: a blip is soon over, and a long one costs few requests. */
  #pause({ kind, message: reason, retryAfterMs = 0 }: ProviderError, ageMs = 0): void {
    const now = this.clock.now();
    const since = this.#outage?.since ?? now - ageMs;
    const pause = Math.min(Math.max((now - since) / 10, MIN_PAUSE_MS), MAX_PAUSE_MS);
    if (reason !== this.#outage?.reason) {
      const level = kind === "settings" || kind === "rejected" ? "error" : "warn";
      log[level]`The chat model ${reason}. Nothing is lost: work that needs it waits`;
    }
    this.#outage = { since, reason, until: Math.max(now + Math.max(pause, retryAfterMs), this.#outage?.until ?? 0) };
  }

  #throwIfOut(): void {
    if (!this.#outage) return;
    throw new ChatError("outage", this.#outage.reason, Math.max(1, Math.ceil(this.#outage.until - this.clock.now())));
  }
}

function isOutage({ kind }: ProviderError): boolean {
  return kind === "settings" || kind === "busy" || kind === "unreachable";
}

/** A failure that is the question's own, since the provider answers others. */
function ownFailureOf({ user }: Question<unknown>, { kind, message, status }: ProviderError): ChatError {
  if (kind === "oversized" || kind === "refused" || kind === "format") return new ChatError(kind, message);
  if (kind !== "rejected") return new ChatError("unclear", message);
  // Every provider words an overflow its own way, and some give no words at all.
  const isLong = typeof user === "string" && estimateTokens(user) > MAX_SHORT_TOKENS;
  return new ChatError(isLong && status !== 403 ? "oversized" : "unclear", `rejected this request (${status})`);
}

function ageOf(ms: number): string {
  return ms < 120_000 ? `${Math.round(ms / 1000)} s` : `${Math.round(ms / 60_000)} minutes`;
}
