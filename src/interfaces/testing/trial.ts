import { type Everkeep, openEverkeep, withoutWorkers } from "../../everkeep.ts";
import { UNLIMITED } from "../../memory/grant.ts";
import type { Kind, MemoryRecord } from "../../memory/kinds/kind.ts";
import { DEFAULT_SCOPE, ownerIn } from "../../memory/owner.ts";
import type { Operation } from "../../operations/operation.ts";
import { getRun, listRuns } from "../../operations/work/runs.ts";
import { hosted, runnerInThisThread } from "../../operations/work/strategy_loader.ts";
import { createEmbedder } from "../../providers/models/embedder.ts";
import type { AnyStrategy, Conditions, Context, Duration } from "../../sdk/api.ts";
import type { Question } from "../../support/chat.ts";
import { EverkeepError } from "../../support/errors.ts";
import type { EventType } from "../../support/events.ts";
import { randomHex } from "../../support/hash.ts";
import { loadSettings } from "../../support/settings/load.ts";
import { add, flush } from "../dialects/memorize.ts";
import { JumpingClock } from "./jumping_clock.ts";

const SETTLE_MS = 30_000;

export interface TrialOptions {
  /** Stands in for the chat model, for this strategy alone. Its answers are checked against the schema. */
  model?(question: Question<unknown>): unknown;
  /** As in everos.toml. */
  settings?: Record<string, unknown>;
  /** The strategy's own, as in ome.toml. */
  strategySettings?: Record<string, unknown>;
  /** Executes the strategy twice for each run, as a crash just before its end would. Effects must not double. */
  replay?: boolean;
}

export type RunReport = Awaited<ReturnType<typeof getRun.run>>;

/** One strategy, enabled, on a temporary root without vectors. Each action returns when no run is due or under way. */
export class Trial {
  private constructor(
    private readonly name: string,
    readonly services: Everkeep,
    private readonly clock: JumpingClock,
    /** Every question that the model was asked. */
    readonly asked: readonly Question<unknown>[],
  ) {}

  /** Use it with `await using`. */
  static async of(strategy: AnyStrategy, options: TrialOptions = {}): Promise<Trial> {
    const root = await Deno.makeTempDir({ prefix: "everkeep-trial-" });
    const { settings } = await loadSettings(root, {}, options.settings);
    const [clock, asked] = [new JumpingClock(), []];
    const tried = onTrial(strategy, options, asked);
    const embedder = createEmbedder(settings.embedding);
    const strategies = [hosted(tried, runnerInThisThread([tried]), options.strategySettings)];
    const services = await openEverkeep({ root, settings, clock, embedder, strategies, ...withoutWorkers() });
    const trial = new Trial(strategy.name, services, clock, asked);
    await trial.#settle();
    return trial;
  }

  /** Adds a user's messages to a new session and flushes it, which writes an episode and emits its events. */
  async remember(userId: string, ...texts: string[]): Promise<void> {
    const [session_id, timestamp] = [randomHex(8), this.clock.now()];
    const messages = texts.map((content) => ({ sender_id: userId, role: "user", timestamp, content }));
    await this.#call(add, { session_id, messages });
    await this.#call(flush, { session_id });
    await this.#settle();
  }

  async emit<Payload>(type: EventType<Payload>, payload: Payload): Promise<void> {
    await this.services.database.write((tx) => this.services.scheduler.emit(tx, type, payload));
    await this.#settle();
  }

  /** Fires the strategy as a manual trigger does. */
  async fire(payload: unknown = { dueAt: this.clock.now() }): Promise<void> {
    const { scheduler } = this.services;
    await scheduler.fire(scheduler.registry.find(this.name)!, payload);
    await this.#settle();
  }

  /** Jumps ahead, past delays, backoffs, sleeps, idle deadlines and cron times. */
  async advance(
    { days = 0, hours = 0, minutes = 0, seconds = 0 }: Duration,
  ): Promise<void> {
    this.clock.jump((((days * 24 + hours) * 60 + minutes) * 60 + seconds) * 1000);
    await this.#settle();
  }

  /** A user's records of one kind, as read from their markdown. */
  async records<T extends MemoryRecord>(userId: string, kind: Kind<T>): Promise<T[]> {
    return [...(await this.services.reader.open(ownerIn(DEFAULT_SCOPE, "user", userId))).all(kind)];
  }

  /** The strategy's last 100 runs, oldest first, with their steps and errors. */
  async runs(): Promise<RunReport[]> {
    const { items } = await this.#call(listRuns, { strategy: this.name, page_size: 100 });
    return await Promise.all(items.toReversed().map(({ run_id }) => this.#call(getRun, { run_id })));
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.services.close();
    await this.services.embedder.close();
    await Deno.remove(this.services.folders.root, { recursive: true });
  }

  #call<Input, Output>(operation: Operation<Input, Output>, input: unknown): Promise<Output> {
    const call = { services: this.services, requestId: randomHex(), conventions: {}, grant: UNLIMITED };
    return operation.run(operation.input.parse(input), call);
  }

  async #settle(): Promise<void> {
    const { scheduler } = this.services;
    await scheduler.fireDue();
    if (!await scheduler.idleAfter([], SETTLE_MS)) throw new Error(`Runs were still going after ${SETTLE_MS} ms`);
  }
}

function onTrial(strategy: AnyStrategy, { model, replay }: TrialOptions, asked: unknown[]): AnyStrategy {
  const chat: Context["chat"] | undefined = model && {
    async ask<Answer>(question: Question<Answer>): Promise<Answer> {
      asked.push(question);
      return question.schema.parse(await model(question));
    },
  };
  const scripted = <T extends Conditions>(context: T): T => ({ ...context, chat: chat ?? context.chat });
  const replayed = new Set<string>();
  return {
    ...strategy,
    enabled: true,
    when: (payload, conditions) => strategy.when?.(payload, scripted(conditions)) ?? true,
    async execute(run, context): Promise<void> {
      await strategy.execute(run, scripted(context));
      if (!replay || replayed.has(run.id)) return;
      replayed.add(run.id);
      throw new EverkeepError("STORAGE_UNAVAILABLE", "The trial is replaying this run", { retryAfterMs: 0 });
    },
  };
}
