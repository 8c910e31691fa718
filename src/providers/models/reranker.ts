import { z } from "zod";
import { clip } from "../../memory/text.ts";
import { mapInBatches } from "../../support/batches.ts";
import { messageOf } from "../../support/errors.ts";
import { log } from "../../support/log.ts";
import { asModelCall } from "../../support/model_calls.ts";
import { HOSTED_RERANK_URL, isConfigured, type Settings } from "../../support/settings/schema.ts";
import { exchange, ProviderError } from "./provider.ts";

/** A query and a text of these lengths together fit the smallest rerankers' window in most scripts. */
const MAX_QUERY_CHARACTERS = 500;
const MAX_TEXT_CHARACTERS = 1200;

interface Protocol {
  path(model: string): string;
  body(model: string, query: string, documents: readonly string[]): object;
  /** Reads a reply into scores in the order of the documents. */
  reply: z.ZodType<number[]>;
}

const results = z.array(z.object({ index: z.int(), relevance_score: z.number() }))
  .transform((items) => items.sort((a, b) => a.index - b.index).map(({ relevance_score }) => relevance_score));

const PROTOCOLS: Record<Settings["rerank"]["provider"], Protocol> = {
  deepinfra: {
    path: (model) => `/${model}`,
    body: (_, query, documents) => ({ queries: [query], documents }),
    reply: z.object({ scores: z.array(z.union([z.number(), z.array(z.number())])) }).transform(({ scores }) =>
      scores.flat()
    ),
  },
  vllm: {
    path: () => "/rerank",
    body: (model, query, documents) => ({ model, query, documents }),
    reply: z.object({ results }).transform((reply) => reply.results),
  },
  dashscope: {
    path: () => "/api/v1/services/rerank/text-rerank/text-rerank",
    body: (model, query, documents) => ({
      model,
      input: { query, documents },
      parameters: { top_n: documents.length },
    }),
    reply: z.object({ output: z.object({ results }) }).transform(({ output }) => output.results),
  },
};

/** Null until a key or another URL is set. */
export function createReranker(settings: Settings["rerank"]): Reranker | null {
  return isConfigured(settings, HOSTED_RERANK_URL) ? new Reranker(settings) : null;
}

export class Reranker {
  /** Why its last request failed. */
  problem: string | null = null;

  constructor(private readonly settings: Settings["rerank"]) {}

  /** How well each text answers a query, from 0 to 1. It rejects with a message that holds none of the texts. */
  async score(query: string, texts: readonly string[], signal?: AbortSignal): Promise<number[]> {
    const { settings } = this;
    const deadline = AbortSignal.any([AbortSignal.timeout(settings.timeout_seconds * 1000), ...signal ? [signal] : []]);
    const scores = await mapInBatches(
      texts.map((text) => clip(text, MAX_TEXT_CHARACTERS)),
      settings,
      (batch) => request(settings, clip(query, MAX_QUERY_CHARACTERS), batch, deadline),
    ).catch((error) => {
      if (!signal?.aborted) this.#note(messageOf(error));
      throw error;
    });
    if (texts.length > 0) this.problem = null;
    // Some servers answer with logits and some with probabilities, which must not be squashed again.
    return scores.every((score) => score >= 0 && score <= 1)
      ? scores
      : scores.map((logit) => 1 / (1 + Math.exp(-logit)));
  }

  #note(problem: string): void {
    if (problem !== this.problem) log.warn`Serving results in the ranker's order. ${problem}`;
    this.problem = problem;
  }
}

function request(
  settings: Settings["rerank"],
  query: string,
  documents: readonly string[],
  signal: AbortSignal,
): Promise<number[]> {
  const { model } = settings;
  const { path, body, reply } = PROTOCOLS[settings.provider];
  const provider = { ...settings, section: "rerank", base_url: settings.base_url || HOSTED_RERANK_URL };
  return asModelCall({ kind: "rerank", name: "rerank", model }, async () => {
    const request = JSON.stringify(body(model, query, documents));
    const answer = await exchange(provider, path(model), request, signal).catch((cause) => {
      throw cause instanceof ProviderError ? new Error(`The reranker ${cause.message}`, { cause }) : cause;
    });
    const scores = reply.safeParse(answer).data;
    if (scores?.length !== documents.length) {
      throw new Error(`The reranker's reply does not hold ${documents.length} scores`);
    }
    return scores;
  });
}
