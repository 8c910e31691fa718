import type OpenAI from "openai";
import { z } from "zod";
import { HOSTED_CHAT_URL } from "../../support/settings/schema.ts";
import { ChatError, type RemoteSchema } from "../../support/chat.ts";
import { type Clock, systemClock } from "../../support/clock.ts";
import { log } from "../../support/log.ts";
import { endsWithin } from "../../support/pacing.ts";
import { ChatEndpoint, type Format, FORMATS } from "./chat_endpoint.ts";
import { TIMED_OUT } from "./chat_failure.ts";
import { isConfigured } from "./provider.ts";

export interface ChatSettings {
  model: string;
  api_key: string;
  base_url: string;
  timeout_seconds: number;
  extra: Record<string, unknown>;
}

export interface Question<Answer> {
  /** Names the answer's schema, for the provider and in metrics. */
  name: string;
  schema: z.ZodType<Answer> | RemoteSchema;
  /** Our instructions. Users' text never goes here. */
  system: string;
  /** Data to bear in mind, sent in a turn of its own before `user`. */
  context?: string;
  /** The data to work on. */
  user: string | OpenAI.ChatCompletionContentPart[];
  signal?: AbortSignal;
}

export interface ChatModel {
  /** Why the provider is failing, or null when all is well. */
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
  return new GuardedChatModel(new ChatEndpoint({ ...settings, base_url: settings.base_url || HOSTED_CHAT_URL }), clock);
}

/** Any working model can answer this, but only by following the schema: the words do not name its key. */
const CANARY = {
  name: "canary",
  schema: z.object({ is_ready: z.boolean() }),
  system: "This is a connection test.",
  user: "Can you take requests?",
};
const CANARY_SECONDS = 20;
/** During an outage, how long a question waits to hear whether it is over. */
const RECOVERY_PATIENCE_MS = 3000;
const MIN_PAUSE_MS = 1000;
const MAX_PAUSE_MS = 30_000;
const MAX_RETRY_AFTER_MS = 300_000;

/**
 * A circuit breaker. When a failure could be the provider's or the question's, a canary question decides: so rubbish
 * for everyone is an outage, and rubbish for one conversation holds up nobody else. It also finds the format.
 */
class GuardedChatModel implements ChatModel {
  #format: Format = FORMATS[0];
  #outage: { since: number; until: number; reason: string } | null = null;
  #checking: Promise<void> | null = null;

  constructor(private readonly endpoint: ChatEndpoint, private readonly clock: Clock) {}

  get problem(): string | null {
    return this.#outage && `The chat model ${this.#outage.reason}`;
  }

  async ask<Answer>(question: Question<Answer>): Promise<Answer> {
    if (this.#outage && this.clock.now() >= this.#outage.until) await endsWithin(RECOVERY_PATIENCE_MS, this.#check());
    // A failure may move the format on, and the question then gets another try.
    for (let tries = 1;; tries++) {
      this.#throwIfOut();
      const format = this.#format;
      try {
        return await this.endpoint.request(question, format);
      } catch (error) {
        if (!(error instanceof ChatError)) throw error;
        await this.#learnFrom(error, format);
        this.#throwIfOut();
        if (this.#format === format || tries === FORMATS.length) throw error;
      }
    }
  }

  async #learnFrom(error: ChatError, format: Format): Promise<void> {
    if (error.fault === "outage") this.#pause(error);
    else if (error.fault === "format") this.#format = FORMATS[FORMATS.indexOf(format) + 1] ?? format;
    else if (error.fault === "unclear" && !this.#outage) await this.#check();
  }

  #check(): Promise<void> {
    return this.#checking ??= this.#askCanary().finally(() => this.#checking = null);
  }

  /** Always starts from the best format, so that one lost in a bad moment comes back. */
  async #askCanary(): Promise<void> {
    const signal = AbortSignal.timeout(CANARY_SECONDS * 1000);
    const failureIn = (format: Format): Promise<ChatError | null> =>
      this.endpoint.request({ ...CANARY, signal }, format).then(
        () => null,
        (error) =>
          error instanceof ChatError && error.reason !== TIMED_OUT ? error : new ChatError("outage", TIMED_OUT),
      );
    let failure: ChatError | undefined;
    for (const format of FORMATS) {
      const found = await failureIn(format);
      if (!found) {
        // The best format may only have met the end of a blip.
        this.#format = failure && await failureIn(FORMATS[0]) ? format : FORMATS[0];
        if (this.#outage) log.info`The chat model answers again`;
        this.#outage = null;
        return;
      }
      if (failure === undefined || failure.fault === "format") failure = found;
      if (found.fault === "outage") break;
    }
    this.#pause(failure!);
  }

  /** The pause is a tenth of the outage so far: a blip is soon over, and a long one costs few requests. */
  #pause({ reason, retryAfterMs = 0 }: ChatError): void {
    const now = this.clock.now();
    const since = this.#outage?.since ?? now;
    const pause = Math.min(Math.max((now - since) / 10, MIN_PAUSE_MS), MAX_PAUSE_MS);
    if (!this.#outage) log.warn`The chat model ${reason}. Work that needs it waits`;
    this.#outage = { since, reason, until: now + Math.max(pause, Math.min(retryAfterMs, MAX_RETRY_AFTER_MS)) };
  }

  #throwIfOut(): void {
    if (!this.#outage) return;
    throw new ChatError("outage", this.#outage.reason, Math.max(1, Math.ceil(this.#outage.until - this.clock.now())));
  }
}
