import { DataType, type MilvusClient } from "@zilliz/milvus2-sdk-node";
import type { Settings } from "../../../support/settings/schema.ts";
import { EverkeepError } from "../../../support/errors.ts";
import { digest } from "../../../support/hash.ts";
import type { VectorBackend, VectorStore } from "../vector_store.ts";
import { checked, Connection } from "./connection.ts";
import { MilvusStore } from "./store.ts";

/** Keeps vectors in one collection for each width, `<prefix>_passages_<width>`, with the owner as partition key. */
export class MilvusBackend implements VectorBackend {
  readonly id: string;
  readonly connection: Connection;

  constructor(
    readonly settings: Settings["milvus"],
    private readonly embedderId: string,
    /** What an owner had on disk before Milvus was switched on, which erasure still has to reach. */
    private readonly formerStoreOf: (ownerKey: string) => VectorStore,
  ) {
    const { uri, db_name, collection_prefix } = settings;
    if (!/^(https?:\/\/[^/]+\/?|[^/]+:\d+)$/.test(uri)) {
      const message = "The Milvus backend needs a server's address in [milvus] uri, such as http://127.0.0.1:19530";
      throw new EverkeepError("CONFIGURATION_ERROR", message);
    }
    this.id = `${embedderId} in ${digest([uri, db_name, collection_prefix].join())}`;
    this.connection = new Connection(settings);
  }

  get problem(): string | null {
    return this.connection.problem;
  }

  storeOf(ownerKey: string): VectorStore {
    return new MilvusStore(this, digest(ownerKey, 24), digest(this.embedderId), this.formerStoreOf(ownerKey));
  }

  /** The name of a width's collection, once it exists and is loaded. */
  async collection(client: MilvusClient, width: number): Promise<string> {
    const name = this.#stem + width;
    const { prepared } = this.connection;
    if (!prepared.has(name)) prepared.set(name, prepare(client, name, width, this.settings));
    await prepared.get(name);
    return name;
  }

  async allCollections(client: MilvusClient): Promise<string[]> {
    const { data } = await checked(client.showCollections());
    const widths = data.flatMap(({ name }) => new RegExp(`^${this.#stem}(\\d+)$`).exec(name)?.[1] ?? []);
    return await Promise.all(widths.map((width) => this.collection(client, Number(width))));
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.connection.close();
  }

  get #stem(): string {
    return `${this.settings.collection_prefix}_passages_`;
  }
}

/** Each step is skipped if it was done before, so a node that died half way leaves nothing to repair. */
async function prepare(
  client: MilvusClient,
  collection_name: string,
  width: number,
  { consistency_level }: Settings["milvus"],
): Promise<void> {
  if (!(await checked(client.hasCollection({ collection_name }))).value) {
    await checked(client.createCollection({
      collection_name,
      consistency_level,
      fields: [
        { name: "id", data_type: DataType.VarChar, max_length: 64, is_primary_key: true },
        { name: "owner", data_type: DataType.VarChar, max_length: 24, is_partition_key: true },
        { name: "embedder", data_type: DataType.VarChar, max_length: 16 },
        { name: "record", data_type: DataType.VarChar, max_length: 65_535 },
        { name: "vector", data_type: DataType.FloatVector, dim: width },
      ],
    }));
  }
  const { index_descriptions } = await client.describeIndex({ collection_name });
  if (index_descriptions.length === 0) {
    const index = { index_type: "HNSW", metric_type: "IP", params: { M: 16, efConstruction: 100 } };
    await checked(client.createIndex({ collection_name, field_name: "vector", ...index }));
  }
  await checked(client.loadCollection({ collection_name }));
}
