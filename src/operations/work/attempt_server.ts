// The server's end of the strategy API: all that a strategy can read or change, it asks for here.

import { AsyncLocalStorage } from "node:async_hooks";
import { readdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { z } from "zod";
import { changesSince, type Cursor, type Page } from "../../memory/change_feed.ts";
import type { Lessons, PromptOverrides } from "../../memory/events.ts";
import { type LogKind, type LogRecord, skillKind } from "../../memory/kinds/mod.ts";
import type { BufferedMessage } from "../../memory/message.ts";
import { type Owner, ownerKey, type Session } from "../../memory/owner.ts";
import { type Run, Suspension } from "../../ome/run.ts";
import type { Question } from "../../providers/models/chat.ts";
import {
  type Found,
  type Query,
  type Reader,
  SHARED_SECTIONS,
  type SharedSettings,
  type WantedVectors,
} from "../../sdk/api.ts";
import type {
  Asked,
  AttemptCalls,
  Callback,
  Plan,
  SentQuestion,
  ServerCalls,
  ServerState,
  Target,
  WorkerCalls,
} from "../../sdk/protocol.ts";
import { ownersOnTrack } from "../../store/catalogue/owners.ts";
import { isBarredFrom } from "../../store/catalogue/tombstones.ts";
import { dropCell, messagesHeldBy, messagesIn } from "../../store/cells.ts";
import type { Draft } from "../../store/draft.ts";
import { ChatError } from "../../support/chat.ts";
import type { Clock } from "../../support/clock.ts";
import { randomHex } from "../../support/hash.ts";
import { untilAborted } from "../../support/pacing.ts";
import type { Remote } from "../../support/rpc.ts";
import { explainStorage } from "../../support/storage_failure.ts";
import type { Wait } from "../../support/triggers.ts";
import type { Services } from "../services.ts";
import { checkedOwner, checkWritable, eventName, folderName, kindNamed } from "./strategy_input.ts";

const DEFAULT_LIMIT = 10;

/** The attempts under way, by token. */
const attempts = new Map<string, AttemptServer>();

/** What every worker is connected to. */
export const SERVER_CALLS: ServerCalls = {
  async call(token, within, method, args): Promise<unknown> {
    const attempt = attempts.get(token);
    if (!attempt) throw new Error("The attempt is over");
    try {
      return await attempt.scopeOf(within)(() => Reflect.apply(attempt[method], attempt, args));
    } catch (error) {
      // The copy that the worker gets would no longer show that a disk is full.
      throw explainStorage(error);
    }
  },
};

export function stateOf({ settings, chat, clock }: Services): ServerState {
  const { model, timeout_seconds, max_input_tokens } = settings.llm;
  const sections = Object.fromEntries(SHARED_SECTIONS.map((name) => [name, settings[name]]));
  const shared = { ...sections, llm: { model, timeout_seconds, max_input_tokens } } as SharedSettings;
  return { settings: shared, hasChat: chat !== null, now: clock.now() };
}

export interface Execution {
  run: Run<unknown>;
  services: Services;
  worker: Remote<WorkerCalls>;
  /** How long a commit's plan may keep its owner's other writes waiting. */
  planLimitMs?: number;
}

/** Has a worker execute one attempt, and answers its calls until that ends or is aborted. */
export async function executeIn(execution: Execution, target: Target): Promise<void> {
  const { run, services, worker } = execution;
  const { id, payload, event, createdAt, failures, isLastAttempt, signal } = run;
  const token = randomHex();
  const abort = (): void => {
    attempts.delete(token);
    worker.abort(token, { name: signal.reason.name, message: signal.reason.message }).catch(() => {});
  };
  signal.throwIfAborted();
  signal.addEventListener("abort", abort);
  attempts.set(token, new AttemptServer(token, execution));
  try {
    const attempt = { token, id, payload, event, createdAt, failures, isLastAttempt };
    const waits = await worker.execute(target, stateOf(services), attempt);
    if (waits.length > 0) throw new Suspension(waits);
  } finally {
    attempts.delete(token);
    signal.removeEventListener("abort", abort);
  }
}

type Scope = ReturnType<typeof AsyncLocalStorage.snapshot>;

class AttemptServer implements AttemptCalls {
  readonly #run: Run<unknown>;
  readonly #services: Services;
  /** A message arrives in no async context, and it is by those that a model call finds its run, step and trace. */
  readonly #scope = AsyncLocalStorage.snapshot();
  readonly #steps = new Map<Callback | undefined, Scope>();
  /** The drafts of the plans under way. */
  readonly #drafts = new Map<Callback | undefined, Draft>();

  constructor(private readonly token: string, private readonly execution: Execution) {
    this.#run = execution.run;
    this.#services = execution.services;
  }

  scopeOf(step: Callback | undefined): Scope {
    return this.#steps.get(step) ?? this.#scope;
  }

  step(name: string, work: Callback): Promise<unknown> {
    return this.#run.step(name, () => {
      this.#steps.set(work, AsyncLocalStorage.snapshot());
      return this.#callBack(work).finally(() => this.#steps.delete(work));
    });
  }

  commit(name: string, owner: Owner, plan: Callback): Promise<unknown> {
    const { planLimitMs } = this.execution;
    return this.#services.writer.commit(checkedOwner(owner), async (draft) => {
      this.#drafts.set(plan, draft);
      const planning = this.#callBack(plan) as Promise<Plan>;
      const { changes, events, result } =
        await (planLimitMs ? withinLimit(this.#services.clock, planLimitMs, planning) : planning)
          .finally(() => this.#drafts.delete(plan));
      for (const change of changes) await apply(draft, change);
      for (const { name, payload } of events) draft.emit({ name: eventName(name) }, payload);
      return result;
    }, this.#run.once(name));
  }

  lastNumber(plan: Callback, kind: string, date: string): Promise<number> {
    const draft = this.#drafts.get(plan);
    if (!draft) throw new Error("A draft was used after its plan had ended");
    return draft.lastNumber(kindNamed(kind, draft.owner) as LogKind, z.iso.date().parse(date));
  }

  emit(name: string, event: string, payloads: unknown[]): Promise<void> {
    return this.#run.emit(name, { name: eventName(event) }, ...payloads);
  }

  wait(wait: Wait): Promise<{ result: unknown } | undefined> {
    return this.#run.wait(wait);
  }

  /** Safe to repeat: a cell that has been cut is no longer open. */
  async cutCell(name: string, session: Session, cellId: string, count: number): Promise<void> {
    await this.#run.step(name, () => this.#services.sessions.send(session, { type: "cut", cellId, count }));
  }

  releaseCell(name: string, cellId: string, owners: Owner[]): Promise<void> {
    return this.#run.transaction(name, (tx) => dropCell(tx.sql, cellId, owners.map(ownerKey)));
  }

  async changes(owner: Owner, cursor: Cursor | null, plan?: Callback): Promise<Page> {
    const memory = this.#drafts.get(plan)?.memory() ?? this.#services.reader.open(checkedOwner(owner));
    return changesSince(await memory, cursor);
  }

  users(): Promise<Owner[]> {
    return ownersOnTrack(this.#services.database.sql, "user");
  }

  async search(
    owner: Owner,
    { text, method = "hybrid", limit = DEFAULT_LIMIT, kinds, except }: Query,
  ): Promise<Found[]> {
    const request = { text, method, depth: limit, kinds, except };
    const { hits } = await this.#services.indexes.run("retrieve", checkedOwner(owner), request);
    return hits.slice(0, limit).map(({ passage: { kind, id, text }, score }) => ({ kind, id, text, score }));
  }

  vectors(owner: Owner, wanted: WantedVectors): Promise<Map<string, Float32Array>> {
    const { indexes } = this.#services;
    return "cellId" in wanted
      ? indexes.run("vectorsOfCell", checkedOwner(owner), wanted.cellId)
      : indexes.run("vectorsOfRecords", checkedOwner(owner), wanted);
  }

  openCell(session: Session): ReturnType<Reader["openCell"]> {
    return this.#services.sessions.openCell(session);
  }

  cellMessages(cellId: string, holder?: Owner): Promise<BufferedMessage[]> {
    const { sql } = this.#services.database;
    return holder ? messagesHeldBy(sql, ownerKey(holder), cellId) : messagesIn(sql, cellId);
  }

  isBarred(agent: Owner, sessionId: string | null, lessons: Lessons): Promise<boolean> {
    return isBarredFrom(this.#services.database.sql, agent, sessionId, lessons);
  }

  async skillFiles(agent: Owner, skillId: string): Promise<string[]> {
    const { reader, folders } = this.#services;
    const origin = (await reader.open(checkedOwner(agent))).originOf(skillKind, skillId);
    return origin ? await readdir(join(folders.find(agent)!, dirname(origin.path))) : [];
  }

  async ask({ schema, ...question }: SentQuestion, fits: Callback): Promise<Asked> {
    const remote = { json: schema, fits: (value: unknown) => this.#callBack(fits, value) as Promise<boolean> };
    try {
      const asked = { ...question, schema: remote, signal: this.#run.signal } as Question<unknown>;
      return { answer: await this.#services.chat!.ask(asked) };
    } catch (error) {
      if (!(error instanceof ChatError)) throw error;
      return { fault: error.fault, reason: error.reason, retryAfterMs: error.retryAfterMs };
    }
  }

  prompt(slot: string, overrides?: PromptOverrides): Promise<string> {
    return Promise.resolve(this.#services.prompts.get(folderName.parse(slot), overrides));
  }

  /** Gives up when the attempt is aborted, so that a stuck worker keeps no lock. */
  #callBack(callback: Callback, argument?: unknown): Promise<unknown> {
    return untilAborted(this.#run.signal, this.execution.worker.callBack(this.token, callback, argument));
  }
}

function withinLimit(clock: Clock, ms: number, planning: Promise<Plan>): Promise<Plan> {
  const { promise: late, reject } = Promise.withResolvers<never>();
  const message = `A commit's plan took over ${ms / 1000} s; do slow work in a step`;
  return Promise.race([planning, late]).finally(clock.after(ms, () => reject(new Error(message))));
}

async function apply(draft: Draft, { kind: name, id, record, isNew }: Plan["changes"][number]): Promise<void> {
  const kind = kindNamed(name, draft.owner);
  if (!record) return void await draft.remove(kind, id);
  checkWritable(kind, record, draft.owner);
  // Under the lock it gets the id that the worker counted on.
  if (isNew) await draft.add(kind as LogKind, record as LogRecord);
  else await draft.put(kind, record);
}
