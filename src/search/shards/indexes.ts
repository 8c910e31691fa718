import { AsyncLocalStorage } from "node:async_hooks";
import { crc32 } from "node:zlib";
import { type Owner, ownerKey } from "../../memory/owner.ts";
import type { Embedder } from "../../providers/models/embedder.ts";
import type { Encoding } from "../../providers/models/encoding.ts";
import { changeFeedOf } from "../../store/changes.ts";
import type { MemoryReader } from "../../store/reader.ts";
import type { Folders } from "../../store/root/folders.ts";
import type { Database } from "../../store/sql/database.ts";
import type { Clock } from "../../support/clock.ts";
import { unavailable } from "../../support/errors.ts";
import { log, loggingInUse } from "../../support/log.ts";
import { channelOf, connect, type Remote } from "../../support/rpc.ts";
import type { Settings } from "../../support/settings/schema.ts";
import type { Job } from "../jobs.ts";
import type { Query } from "../retrieve.ts";
import type { EmbedderTraits, ShardHost, ShardSetup, Ticket } from "./protocol.ts";
import type { Shard } from "./shard.ts";
import type { ShardRunner } from "./threads.ts";

/** Each shard costs memory, and beyond a few the request thread is what limits throughput. */
export const SHARD_COUNT: number = Math.min(4, navigator.hardwareConcurrency);

const SCRUBBED = "scrubbed";

export interface IndexesParts {
  settings: Settings;
  clock: Clock;
  database: Database;
  folders: Folders;
  embedder: Embedder;
  /** The request thread's. It has the first seat at the budget, and the shards have the others. */
  reader: MemoryReader;
  threads: ShardRunner;
}

interface JobUnderWay {
  /** Enters its request's asynchronous context. */
  inContext: ReturnType<typeof AsyncLocalStorage.snapshot>;
  query: string | undefined;
}

interface Running {
  shard: Remote<Shard>;
  end(cause: Error): void;
}

/** The way to owners' indexes from the request thread. An owner always has the same shard, which starts on first need. */
export class Indexes<Jobs extends Record<keyof Jobs, Job> = object> implements AsyncDisposable {
  /** Why the place where vectors are kept cannot be used just now, or null. */
  backendProblem: string | null = null;
  readonly host: ShardHost;
  readonly #running = new Map<number, Running>();
  /** By ticket. */
  readonly #underWay = new Map<number, JobUnderWay>();
  /** Whether the last query was embedded as it was written. A shard rewords one that has a name, a date or a typo. */
  #wasLiteral = false;
  #expected: { query: string; encoding: Promise<Encoding | null> } | undefined;
  #lastTicket = 0;
  #isClosed = false;

  constructor(private readonly parts: IndexesParts) {
    const { database, embedder } = parts;
    this.host = {
      ...changeFeedOf(database),
      encodeQuery: async (ticket, text) => {
        const { inContext = AsyncLocalStorage.snapshot(), query } = this.#underWay.get(ticket) ?? {};
        this.#wasLiteral = text === query;
        const early = this.#expected?.query === text && this.#expected.encoding;
        const encoding = await (early || inContext(() => this.#encode(text)));
        return { encoding, embedder: traitsOf(embedder) };
      },
      encodePassages: (...call) => embedder.encodePassages(...call),
      noteBackendProblem: (problem) => Promise.resolve(void (this.backendProblem = problem)),
    };
    database.listen(SCRUBBED, (key) => void this.#running.get(this.#seatOf(key))?.shard.evict(key).catch(() => {}));
  }

  /** Runs a job on the owner's index, which by then has every change that was committed before this call. */
  async run<Name extends keyof Jobs & string>(
    name: Name,
    owner: Owner,
    request: Parameters<Jobs[Name]>[1],
  ): Promise<Awaited<ReturnType<Jobs[Name]>>> {
    const ticket = await this.ticketFor(owner);
    const { text: query, method } = request as Partial<Query>;
    if (query && method !== "keyword" && ticket.version > 0) this.expect(query);
    this.#underWay.set(ticket.id, { inContext: AsyncLocalStorage.snapshot(), query });
    try {
      return await this.shardOf(owner).run(name, owner, ticket, request) as Awaited<ReturnType<Jobs[Name]>>;
    } finally {
      this.#underWay.delete(ticket.id);
      if (this.#underWay.size === 0) this.#expected = undefined;
    }
  }

  /** While a processor is free, a local model need not wait for a shard to ask for what it will most likely ask for. */
  expect(query: string): void {
    if (this.#underWay.size > 0 || !this.#wasLiteral || !this.parts.embedder.isLocal) return;
    this.#expected ??= { query, encoding: this.#encode(query) };
  }

  /** Once this resolves, no file and no index holds anything of the owner's passages that are gone. */
  async scrub(owner: Owner): Promise<void> {
    try {
      await this.shardOf(owner).scrub(owner);
    } finally {
      this.parts.database.notify(SCRUBBED, ownerKey(owner));
    }
  }

  /** Has the loaded indexes made again. Each serves until its successor is ready. */
  async rebuild(): Promise<void> {
    await Promise.all(this.#running.values().map(({ shard }) => shard.rebuild()));
  }

  shardOf(owner: Owner): Remote<Shard> {
    const seat = this.#seatOf(ownerKey(owner));
    return (this.#running.get(seat) ?? this.#start(seat)).shard;
  }

  async ticketFor(owner: Owner): Promise<Ticket> {
    const { clock, embedder, reader } = this.parts;
    const key = ownerKey(owner);
    const version = await this.host.versionOf(key);
    return {
      id: ++this.#lastTicket,
      version,
      surpriseMark: reader.surpriseMark(key),
      now: clock.now(),
      embedder: traitsOf(embedder),
    };
  }

  setupOf(seat: number): ShardSetup {
    const { settings, database, folders: { root }, embedder, reader: { budget } } = this.parts;
    const logging = loggingInUse();
    return { root, isShared: database.shared, settings, embedderId: embedder.id, budget: budget.shared, seat, logging };
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#isClosed = true;
    await Promise.allSettled(
      this.#running.values().map(({ shard, end }) => shard.close().finally(() => end(stopping()))),
    );
  }

  #encode(query: string): Promise<Encoding | null> {
    return this.parts.embedder.encodeQuery(query).catch(() => null);
  }

  #seatOf(key: string): number {
    return 1 + crc32(key) % SHARD_COUNT;
  }

  #start(seat: number): Running {
    if (this.#isClosed) throw stopping();
    const closed = new AbortController();
    const port = this.parts.threads.open(this.setupOf(seat), closed.signal, (cause) => {
      log.error`A search worker failed, and the next search starts another: ${cause}`;
      end(unavailable("A search worker failed; try again"));
    });
    const shard = connect<Shard>(this.host, channelOf(port));
    const end = (cause: Error): void => {
      closed.abort();
      shard.$close(cause);
      port.close();
      this.#running.delete(seat);
    };
    this.#running.set(seat, { shard, end });
    return { shard, end };
  }
}

function traitsOf({ problem, languageProblem, isLocal }: Embedder): EmbedderTraits {
  return { problem, languageProblem, isLocal };
}

function stopping(): Error {
  return unavailable("The server is stopping");
}
