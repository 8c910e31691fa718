import { documentKind, type KnowledgeDocument, type Topic, topicKind } from "../../../memory/kinds/mod.ts";
import type { Owner } from "../../../memory/owner.ts";
import type { OwnerMemory } from "../../../memory/owner_memory.ts";
import { createReranker } from "../../../providers/models/reranker.ts";
import type { Hit } from "../../../search/ranking/ranker.ts";
import { type Query, retrieve, type SearchParts } from "../../../search/retrieve.ts";
import { messageOf } from "../../../support/errors.ts";

/** How many topics are scored against each other, at the least. */
const POOL = 50;
const RERANK_TIMEOUT_MS = 10_000;

export interface TopicQuery extends Query {
  count: number;
  threshold?: number | null;
  admits?(topic: Topic): boolean;
  /** Added to a topic's scaled score. */
  bonus?(topic: Topic): number;
}

export interface TopicHit {
  topic: Topic;
  document: KnowledgeDocument;
  score: number;
  /** What found it. */
  source: "keyword" | "vector" | null;
}

export interface TopicSearch {
  library: OwnerMemory;
  hits: TopicHit[];
  notices: string[];
}

/** The best topics first. Scores are scaled from 0 to 1 within one answer, and are all 0.5 on a tie. */
export async function searchTopics(parts: SearchParts, owner: Owner, query: TopicQuery): Promise<TopicSearch> {
  const { text, method, count, threshold, admits, bonus } = query;
  const library = (await parts.indexes.open(owner)).memory;
  const depth = Math.max(POOL, count);
  const found = await retrieve(parts, owner, {
    text,
    method,
    depth,
    radius: -1,
    admits: ({ id }) => {
      const topic = library.get(topicKind, id);
      return topic !== undefined && (admits?.(topic) ?? true);
    },
  });
  const pool = found.hits.slice(0, depth);
  const scores = scaled(await scoresOf(parts, query, pool, found.notices));
  const hits = pool.flatMap(({ passage, matchedWords }, at): TopicHit[] => {
    const topic = library.get(topicKind, passage.id);
    const document = topic && library.get(documentKind, topic.parentId);
    if (!document) return [];
    const source = matchedWords && method !== "vector" ? "keyword" : "vector";
    return [{ topic, document, source, score: scores[at] + (bonus?.(topic) ?? 0) }];
  });
  const best = hits.filter(({ score }) => score >= (threshold ?? -Infinity)).sort((a, b) => b.score - a.score);
  return { library, hits: best.slice(0, count), notices: found.notices };
}

/** A reranker's scores for a hybrid search, when there is one and it answers; otherwise the ranker's. */
async function scoresOf(
  { settings }: SearchParts,
  { text, method }: Query,
  hits: Hit[],
  notices: string[],
): Promise<number[]> {
  const reranker = method === "hybrid" && hits.length > 1 ? createReranker(settings.rerank) : null;
  try {
    if (reranker) {
      return await reranker(
        text,
        hits.map(({ passage }) => passage.text),
        AbortSignal.timeout(RERANK_TIMEOUT_MS),
      );
    }
  } catch (error) {
    notices.push(`Not reranked: ${messageOf(error)}`);
  }
  return hits.map(({ score }) => score);
}

function scaled(scores: number[]): number[] {
  const [least, most] = [Math.min(...scores), Math.max(...scores)];
  return scores.map((score) => most === least ? 0.5 : (score - least) / (most - least));
}
