import { MilvusClient, type ResStatus } from "@zilliz/milvus2-sdk-node";
import type { Settings } from "../../../support/settings/schema.ts";
import { EverkeepError, messageOf } from "../../../support/errors.ts";
import { log } from "../../../support/log.ts";

const TIMEOUT_MS = 15_000;
/** After a failure, calls fail at once for this long, so that searches do not each wait for an absent server. */
const REST_MS = 1000;

/** Milvus answers most failures with a status, and the SDK hands that on as if it were a result. */
export async function checked<T extends ResStatus | { status: ResStatus }>(call: Promise<T>): Promise<T> {
  const answer = await call;
  const { error_code, reason } = "status" in answer ? answer.status : answer as ResStatus;
  if (error_code !== "Success") throw new Error(reason);
  return answer;
}

/** A client that is made on first use, and again after any failure. The server may be away at any time, start included. */
export class Connection {
  problem: string | null = null;
  /** The collections that this client has seen to be ready. */
  readonly prepared = new Map<string, Promise<void>>();
  #client: MilvusClient | null = null;
  #restsUntil = 0;

  constructor(private readonly settings: Settings["milvus"]) {}

  async use<T>(work: (client: MilvusClient) => Promise<T>): Promise<T> {
    if (performance.now() < this.#restsUntil) throw this.#unavailable();
    const client = this.#client ??= this.#connect();
    try {
      await client.connectPromise;
      const result = await work(client);
      if (this.problem) log.info`Milvus is back`;
      this.problem = null;
      return result;
    } catch (cause) {
      if (this.#client === client) this.#fail(cause);
      throw this.#unavailable(cause);
    }
  }

  async close(): Promise<void> {
    this.#restsUntil = Infinity;
    await this.#disconnect();
  }

  #connect(): MilvusClient {
    const { uri: address, token, db_name } = this.settings;
    return new MilvusClient({
      address,
      ...token && { token },
      ...db_name && { database: db_name },
      timeout: TIMEOUT_MS,
      maxRetries: 0,
      logLevel: "silent",
      // Left on, the client would report its calls to the server, and take commands from it.
      telemetry: { enabled: false },
      channelOptions: {
        // Shared channels would keep the backoff of the client before this one.
        "grpc.use_local_subchannel_pool": 1,
        // A server answers idle pings with GOAWAY, on which Deno's HTTP/2 can abort the process. Calls have deadlines.
        "grpc.keepalive_time_ms": -1,
      },
    });
  }

  #fail(cause: unknown): void {
    if (!this.problem) log.error`Milvus is away, and search uses keywords until it is back: ${messageOf(cause)}`;
    this.problem = "Milvus is unavailable";
    this.#restsUntil = performance.now() + REST_MS;
    void this.#disconnect();
  }

  async #disconnect(): Promise<void> {
    const client = this.#client;
    this.#client = null;
    this.prepared.clear();
    await client?.closeConnection().catch(() => {});
  }

  #unavailable(cause?: unknown): EverkeepError {
    return new EverkeepError("STORAGE_UNAVAILABLE", "Milvus is unavailable; the server's log has the cause", {
      retryAfterMs: REST_MS,
      cause,
    });
  }
}
