import { Buffer } from "node:buffer";
import type { ConsistencyLevelEnum, MilvusClient } from "@zilliz/milvus2-sdk-node";
import { VectorRecord } from "../vector_record.ts";
import type { Settings } from "../../../support/settings/schema.ts";
import type { VectorStore } from "../vector_store.ts";
import { checked, type Connection } from "./connection.ts";

/** An index that is loading asks for many rows at a time. One whose texts are new would be asking in vain. */
const LOOKUP = { loading: 1024, embedding: 32 };
const IDS_PER_DELETE = 2000;
const SEARCH_TIMEOUT_MS = 2000;

/** What all owners' stores share. */
export interface Collections {
  readonly settings: Settings["milvus"];
  readonly connection: Connection;
  readonly problem: string | null;
  collection(client: MilvusClient, width: number): Promise<string>;
  allCollections(client: MilvusClient): Promise<string[]>;
}

/**
 * One owner's rows. Milvus sees hashes and vectors, never text or ids, and since those are hex they are safe in a filter.
 * Beside its vector each row has the whole record, so that the ranker works on the same bits as with a file.
 */
export class MilvusStore implements VectorStore {
  #lookup = LOOKUP.loading;

  constructor(
    private readonly backend: Collections,
    private readonly owner: string,
    private readonly embedder: string,
    private readonly former: VectorStore,
  ) {}

  get problem(): string | null {
    return this.backend.problem;
  }

  atHand(): Promise<VectorRecord[]> {
    return Promise.resolve([]);
  }

  fetch(textHashes: Iterable<string>, width: number): Promise<VectorRecord[]> {
    const ids = Iterator.from(textHashes).take(this.#lookup).map((hash) => this.#idOf(hash)).toArray();
    const filter = `owner == "${this.owner}" and id in ${JSON.stringify(ids)}`;
    const { backend } = this;
    return backend.connection.use(async (client) => {
      this.#lookup = LOOKUP.embedding;
      const collections = width > 0 ? [await backend.collection(client, width)] : await backend.allCollections(client);
      for (const collection_name of collections) {
        const query = { collection_name, filter, output_fields: ["record"], ...this.#consistency };
        const { data } = await checked(client.query(query));
        if (data.length === 0) continue;
        this.#lookup = LOOKUP.loading;
        return data.map(({ record }) => new VectorRecord(Buffer.from(record, "base64")));
      }
      return [];
    });
  }

  async save(records: readonly VectorRecord[]): Promise<void> {
    const { backend, owner, embedder } = this;
    const [{ width }] = records;
    // The provider has refused every text so far.
    if (width === 0) return;
    const data = records.map(({ textHash, bytes, values, scale }) => ({
      id: this.#idOf(textHash),
      owner,
      embedder,
      record: bytes.toString("base64"),
      vector: Array.from(values.subarray(0, width), (value) => value * scale),
    }));
    await backend.connection.use(async (client) =>
      await checked(client.upsert({ collection_name: await backend.collection(client, width), data }))
    );
  }

  async keepOnly(textHashes: ReadonlySet<string>): Promise<void> {
    await this.former.keepOnly(new Set());
    const kept = [...textHashes].map((hash) => this.#idOf(hash)).sort();
    await this.backend.connection.use(async (client) => {
      for (const collection_name of await this.backend.allCollections(client)) {
        for (const others of allBut(kept)) {
          const filter = `owner == "${this.owner}" and ${others}`;
          await checked(client.delete({ collection_name, filter, consistency_level: "Strong" }));
        }
      }
    });
  }

  nearest(vector: Float32Array, limit: number): Promise<Map<string, number>> {
    const { backend, owner, embedder } = this;
    return backend.connection.use(async (client) => {
      const { results } = await checked(client.search({
        collection_name: await backend.collection(client, vector.length),
        data: [Array.from(vector)],
        filter: `owner == "${owner}" and embedder == "${embedder}"`,
        limit,
        metric_type: "IP",
        params: { ef: limit },
        output_fields: ["id"],
        timeout: SEARCH_TIMEOUT_MS,
        ...this.#consistency,
      }));
      return new Map(results.flat().map(({ id, score }) => [id.slice(this.#idOf("").length), score]));
    });
  }

  /** By name: the SDK takes the number of `Strong`, 0, for no level at all, and would use the collection's. */
  get #consistency(): { consistency_level: ConsistencyLevelEnum } {
    return { consistency_level: this.backend.settings.consistency_level as unknown as ConsistencyLevelEnum };
  }

  #idOf(textHash: string): string {
    return this.owner + this.embedder + textHash;
  }
}

/** Filters that between them match every id but these, which are sorted. Each covers a range, to keep it short. */
function* allBut(ids: readonly string[]): Generator<string> {
  for (let start = 0; start < ids.length; start += IDS_PER_DELETE) {
    const page = ids.slice(start, start + IDS_PER_DELETE);
    yield `id > "${ids[start - 1] ?? ""}" and id < "${page.at(-1)}" and id not in ${JSON.stringify(page)}`;
  }
  yield `id > "${ids.at(-1) ?? ""}"`;
}
