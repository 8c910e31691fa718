// A job is a function of one owner's index and a request. Both request and answer are plain data, since a job runs
// in the thread that holds the index. These are the jobs that know nothing of any interface.

import type { PassageKind } from "./index/passages.ts";
import { portable, type PortableHit } from "./ranking/ranker.ts";
import { prepareQuery, type Query, type Radius, type Searcher } from "./retrieve.ts";

export type Job = (searcher: Searcher, request: never) => Promise<unknown>;

export interface RetrievalRequest extends Query {
  /** By default, any passage will do. */
  radius?: Radius;
  /** How many passages to rank. */
  depth?: number;
  kinds?: readonly PassageKind[];
  /** The records or messages to leave out. */
  except?: ReadonlySet<string>;
  explains?: boolean;
}

export interface Retrieval {
  /** Best first. `shares` is empty unless the request `explains`. */
  hits: (PortableHit & { shares: Record<string, number> })[];
  notices: string[];
}

/** Ranks an owner's passages. */
export async function retrieve(searcher: Searcher, request: RetrievalRequest): Promise<Retrieval> {
  const { radius = -1, depth, kinds, except, explains } = request;
  const { rank, notices } = await prepareQuery(searcher, request);
  const hits = rank({
    radius,
    depth,
    admits: ({ kind, id }) => (kinds?.includes(kind) ?? true) && !except?.has(id),
  });
  return { notices, hits: hits.map((hit) => ({ ...portable(hit), shares: explains ? hit.explain() : {} })) };
}

/** The vector of each message of a cell (of a long one's first chunk), by message id. */
export async function vectorsOfCell({ index }: Searcher, cellId: string): Promise<Map<string, Float32Array>> {
  const rows = (): number[] => index.units.get(`cell:${cellId}`) ?? [];
  while (rows().some((row) => !index.vectorOf(row))) await index.embedSome();
  return new Map(rows().toReversed().map((row) => [index.rows[row]!.id, index.vectorOf(row)!]));
}

/** The vector of each record's first passage, by id. It waits for those of `awaited`, unless the embedder fails. */
export async function vectorsOfRecords(
  { index }: Searcher,
  { kind, awaited, others }: { kind: "episode" | "agent_case"; awaited: readonly string[]; others: readonly string[] },
): Promise<Map<string, Float32Array>> {
  const rowOf = (id: string): number | undefined => index.units.get(`${kind}:${id}`)?.[0];
  const vectorOf = (id: string): Float32Array | undefined => index.vectorOf(rowOf(id) ?? 0);
  const isMissing = (id: string): boolean => rowOf(id) !== undefined && !vectorOf(id);
  while (awaited.some(isMissing) && index.missingVectors > 0) {
    if (await index.embedSome().catch(() => null) === null) break;
  }
  const vectors = new Map<string, Float32Array>();
  for (const id of [...awaited, ...others]) {
    const vector = vectorOf(id);
    if (vector) vectors.set(id, vector);
  }
  return vectors;
}
