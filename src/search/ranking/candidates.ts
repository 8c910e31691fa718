// A store that can search supplies the rows that are closest in meaning, in place of a scan over all of them.

import type { Encoding } from "../../providers/models/encoding.ts";
import type { OwnerIndex } from "../index/owner_index.ts";
import type { QueryEncoding } from "./evidence.ts";
import type { Question } from "./question.ts";
import type { Selection } from "./shortlist.ts";

const CANDIDATES = 400;

/** Throws if the store is away. */
export async function withCandidates(index: OwnerIndex, encoding: Encoding): Promise<QueryEncoding> {
  const nearest = await index.supply.store.nearest?.(encoding.whole, CANDIDATES);
  if (!nearest) return encoding;
  const candidates = new Map<number, number>();
  index.rows.forEach((passage, row) => {
    const cosine = passage && nearest.get(passage.textHash);
    if (cosine !== undefined) candidates.set(row, cosine);
  });
  return { ...encoding, candidates };
}

/**
 * The store knows nothing of filters, dates and groups. Where those leave too few of its candidates, the rows are scanned
 * after all, so that a filter finds what it would on any backend.
 */
export function suitedTo(
  { admits, depth, groups }: Selection,
  index: OwnerIndex,
  { dating }: Question,
  encoding: QueryEncoding,
): QueryEncoding {
  if (!encoding.candidates) return encoding;
  const offered = [...encoding.candidates.keys()].flatMap((row) => index.rows[row] ?? []);
  const admitted = offered.filter(admits);
  const isEverything = offered.length === index.size;
  const isEnough = !dating && admitted.length >= depth && new Set(admitted.map(({ group }) => group.id)).size >= groups;
  return isEverything || isEnough ? encoding : { ...encoding, candidates: undefined };
}
