import type { Embedder } from "../providers/models/embedder.ts";
import type { Encoding } from "../providers/models/encoding.ts";
import { endsWithin } from "../support/pacing.ts";
import type { OwnerIndex } from "./index/owner_index.ts";
import type { Passage } from "./index/passages.ts";
import { withoutTypos } from "./index/typos.ts";
import { suitedTo, withCandidates } from "./ranking/candidates.ts";
import type { QueryEncoding } from "./ranking/evidence.ts";
import { englishness } from "../memory/language.ts";
import { literalQuestion, readQuestion } from "./ranking/question.ts";
import { type EncodedQuery, type Hit, rankByMeaning, rankByWords, Ranker, rankForeign } from "./ranking/ranker.ts";
import type { Selection } from "./ranking/shortlist.ts";

const VECTOR_WAIT_MS = 1500;
/** A local model always answers, once it has loaded. */
const MODEL_LOAD_MS = 10_000;
export const DEFAULT_DEPTH = 128;

export type QueryEmbedder = Pick<Embedder, "problem" | "languageProblem" | "isLocal" | "encodeQuery">;

/** What a job has to work with: one owner's index with every change so far. */
export interface Searcher {
  index: OwnerIndex;
  embedder: QueryEmbedder;
  now: number;
  zone: string;
  /** Other weights than the shipped ones, to try them. */
  ranker?: Ranker;
}

export interface Query {
  text: string;
  method: "keyword" | "vector" | "hybrid";
  /** What "last week" is counted from, if not the present. */
  now?: number;
  /** Passages that cannot be in the answer, whose vectors are therefore not waited for. */
  isIgnored?(passage: Passage): boolean;
}

/** The least cosine of a passage that shares no word with the query, or "related" to leave that to the ranker. */
export type Radius = number | "related";

export type Wanted =
  & { radius: Radius }
  & Pick<Selection, "admits" | "within">
  & Partial<Pick<Selection, "depth" | "groups">>;

export interface PreparedQuery extends EncodedQuery {
  /** How the answer falls short of what was asked, in words for the caller. */
  notices: string[];
  /** Best first. Keyword scores are BM25, vector scores cosines, and hybrid ones within 0 to 1. */
  rank(wanted: Wanted): Hit[];
}

/** Reads and embeds a query. It waits briefly for vectors, then goes on without them and says so. */
export async function prepareQuery(searcher: Searcher, query: Query): Promise<PreparedQuery> {
  const { index, embedder, now, zone, ranker = Ranker.packaged } = searcher;
  const { method, isIgnored } = query;
  const lacksVectors = (): boolean => index.meaning.lacksAny((passage) => !isIgnored?.(passage));
  const text = method === "vector" ? query.text : await withoutTypos(index, query.text);
  const question = method === "hybrid"
    ? readQuestion(index, text, { now: query.now ?? now, zone })
    : literalQuestion(index, text);
  const needsVectors = method !== "keyword" && index.units.size > 0;
  const encoding = needsVectors ? await encodeInTime(searcher, question.wording, lacksVectors) : null;

  const notices: string[] = [];
  if (needsVectors && !encoding) {
    const problem = embedder.problem ?? index.supply.store.problem ?? embedder.languageProblem ??
      "the embedder did not answer in time";
    notices.push(`Ranked by keywords alone: ${problem}`);
  } else if (needsVectors && lacksVectors()) {
    notices.push(`${index.missingVectors} passages have no vector yet and match by keyword only`);
  }

  function rank({ radius, admits, within, depth = DEFAULT_DEPTH, groups = 0 }: Wanted): Hit[] {
    const onlyRelated = radius === "related";
    const selection = { radius: onlyRelated ? -1 : radius, onlyRelated, admits, within, depth, groups };
    const reading = {
      index,
      question,
      encoding: encoding && suitedTo(selection, index, question, encoding),
    };
    if (method === "keyword") return rankByWords(reading, selection);
    if (method === "vector" && encoding) return rankByMeaning(reading, selection);
    if (encoding ? encoding.isUnread : looksForeign(reading, text)) {
      return rankForeign(
        { ...reading, question: { ...literalQuestion(index, text), dating: question.dating } },
        selection,
      );
    }
    return ranker.rank(reading, selection);
  }
  return { index, question, encoding, notices, rank };
}

async function encodeInTime(
  { embedder, index }: Searcher,
  text: string,
  lacksVectors: () => boolean,
): Promise<QueryEncoding | null> {
  let encoding: Encoding | null = null;
  let waiting = true;
  const encoded = embedder.encodeQuery(text).then((answer) => void (encoding = answer));
  const embedded = (async () => {
    await encoded;
    while (waiting && lacksVectors()) await index.embedSome();
  })().catch(() => {});
  if (embedder.isLocal) await endsWithin(MODEL_LOAD_MS, encoded.catch(() => {}));
  await endsWithin(VECTOR_WAIT_MS, embedded);
  waiting = false;
  return encoding && await withCandidates(index, encoding).catch(() => null);
}

/** A query of a few bare words shows no language, and is taken to be in that of its best matches. */
function looksForeign(reading: EncodedQuery, text: string): boolean {
  const own = englishness(text);
  if (own >= 1 || own <= -2) return own < 0;
  const matches = rankByWords(reading, { radius: 0, admits: () => true, depth: 8, groups: 0 });
  return matches.reduce((sum, { passage }) => sum + englishness(passage.text), own) < 0;
}
