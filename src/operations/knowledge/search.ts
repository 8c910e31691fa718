import type { KnowledgeDocument, Topic } from "../../memory/kinds/mod.ts";
import type { Owner } from "../../memory/owner.ts";
import type { Query } from "../../search/retrieve.ts";
import { messageOf } from "../../support/errors.ts";
import type { Services } from "../services.ts";
import type { RankedTopic } from "./search_job.ts";

/** How many topics are scored against each other, at the least. */
const POOL = 50;
const RERANK_TIMEOUT_MS = 10_000;

export interface TopicQuery extends Query {
  count: number;
  threshold?: number | null;
  /** Only the topics that have all of these. */
  tagIds?: readonly string[];
  /** Added to a topic's scaled score. */
  bonus?(topic: Topic): number;
}

export interface TopicHit {
  topic: Topic;
  document: KnowledgeDocument;
  score: number;
  /** Where in the topic's content it matched. */
  passage: { start: number; end: number } | null;
  /** What found it. */
  source: "keyword" | "vector" | null;
}

export interface TopicSearch {
  hits: TopicHit[];
  notices: string[];
}

/** The best topics first. Scores are scaled from 0 to 1 within one answer, and are all 0.5 on a tie. */
export async function searchTopics(services: Services, owner: Owner, query: TopicQuery): Promise<TopicSearch> {
  const { text, method, count, threshold, tagIds = [], bonus } = query;
  const depth = Math.max(POOL, count);
  // Scaling would give the least unrelated topic a score of 1.
  const request = { text, method, depth, radius: "related" as const, tagIds };
  const { ranked, notices } = await services.indexes.run("searchTopics", owner, request);
  const scores = scaled(await scoresOf(services, query, ranked, notices));
  const hits = ranked.map(({ topic, document, text, matchedWords }, at): TopicHit => {
    const source = matchedWords && method !== "vector" ? "keyword" : "vector";
    return { topic, document, source, passage: passageOf(topic, text), score: scores[at] + (bonus?.(topic) ?? 0) };
  });
  const best = hits.filter(({ score }) => score >= (threshold ?? -Infinity)).sort((a, b) => b.score - a.score);
  return { hits: best.slice(0, count), notices };
}

/** What is searched is a line with the topic's path, and then a chunk of its content or its summary. */
function passageOf({ content }: Topic, searched: string): TopicHit["passage"] {
  const chunk = searched.replace(/^.*\n?/, "");
  const start = chunk ? content.indexOf(chunk) : -1;
  return start < 0 ? null : { start, end: start + chunk.length };
}

/** A reranker's scores for a hybrid search, when there is one and it answers; otherwise the ranker's. */
async function scoresOf(
  { reranker }: Services,
  { text, method }: Query,
  hits: RankedTopic[],
  notices: string[],
): Promise<number[]> {
  try {
    if (reranker && method === "hybrid" && hits.length > 1) {
      return await reranker.score(text, hits.map((hit) => hit.text), AbortSignal.timeout(RERANK_TIMEOUT_MS));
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
