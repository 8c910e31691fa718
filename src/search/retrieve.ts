import type { Owner } from "../memory/owner.ts";
import type { Embedder } from "../models/embedder.ts";
import { endsWithin } from "../support/pacing.ts";
import type { Indexes } from "./indexes.ts";
import type { OwnerIndex } from "./owner_index.ts";
import { type Hit, type Query, rank } from "./ranker.ts";

const VECTOR_WAIT_MS = 1500;

export interface Retrieval {
  index: OwnerIndex;
  hits: Hit[];
  /** How the answer falls short of what was asked, in words for the caller. */
  notices: string[];
}

/** Ranks an owner's passages. It waits briefly for vectors, then ranks without them and says so. */
export async function retrieve(
  { indexes, embedder }: { indexes: Indexes; embedder: Embedder },
  owner: Owner,
  query: Omit<Query, "vector">,
): Promise<Retrieval> {
  const index = await indexes.open(owner);
  const notices: string[] = [];
  if (query.method === "keyword" || index.units.size === 0) {
    return { index, notices, hits: rank(index, { ...query, vector: null }) };
  }

  const found: { vector?: Float32Array } = {};
  let waiting = true;
  await endsWithin(
    VECTOR_WAIT_MS,
    (async () => {
      found.vector = await embedder.embedQuery(query.text);
      while (waiting && index.missingVectors > 0) await index.embedSome();
    })().catch(() => {}),
  );
  waiting = false;

  const { vector = null } = found;
  if (!vector) notices.push(`Ranked by keywords alone: ${embedder.problem ?? "the embedder did not answer in time"}`);
  else if (index.missingVectors > 0) {
    notices.push(`${index.missingVectors} passages have no vector yet and match by keyword only`);
  }
  return { index, notices, hits: rank(index, { ...query, vector, method: vector ? query.method : "hybrid" }) };
}
