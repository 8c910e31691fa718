import assert from "node:assert/strict";
import { MilvusClient } from "@zilliz/milvus2-sdk-node";
import { freePort } from "../../support/loopback.ts";
import { eventually } from "../../support/server.ts";

/** A real Milvus Lite on loopback, from the program `MILVUS_LITE` (which .ci/suites/milvus.sh installs). */
export class MilvusServer {
  readonly #folder = Deno.makeTempDirSync({ prefix: "everkeep-milvus-" });
  readonly #port = freePort();
  readonly url = `http://127.0.0.1:${this.#port}`;
  #process: Deno.ChildProcess | undefined;

  static async start() {
    const server = new MilvusServer();
    await server.resume();
    return server;
  }

  async resume() {
    const program = Deno.env.get("MILVUS_LITE");
    assert.ok(program, "MILVUS_LITE is not set; run this through .ci/suites/milvus.sh");
    const args = ["server", "--data-dir", this.#folder, "--host", "127.0.0.1", "--port", String(this.#port)];
    this.#process = new Deno.Command(program, { args, stdout: "null", stderr: "null" }).spawn();
    await eventually(async () => (await Deno.connect({ hostname: "127.0.0.1", port: this.#port })).close(), 60_000);
  }

  async crash() {
    this.#process?.kill("SIGKILL");
    await this.#process?.status;
    this.#process = undefined;
  }

  /** Every row of a collection, read past Everkeep. */
  async rowsOf(collection_name: string) {
    // Milvus answers the pings of a slow call with GOAWAY, on which Deno can abort.
    const channelOptions = { "grpc.keepalive_time_ms": -1 };
    const client = new MilvusClient({ address: this.url, telemetry: { enabled: false }, channelOptions });
    try {
      await client.loadCollection({ collection_name });
      return (await client.query({ collection_name, filter: 'id != ""', output_fields: ["*"], limit: 10_000 })).data;
    } finally {
      await client.closeConnection();
    }
  }

  async [Symbol.asyncDispose]() {
    await this.crash();
    await Deno.remove(this.#folder, { recursive: true });
  }
}
