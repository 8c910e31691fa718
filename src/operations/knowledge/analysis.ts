// What a document is made of. A chat model improves each part, and none depends on it.

import pLimit from "p-limit";
import { z } from "zod";
import type { Category } from "../../memory/kinds/knowledge.ts";
import { clip, cutsIn, opening } from "../../memory/text.ts";
import type { ChatModel } from "../../providers/models/chat.ts";
import type { PromptSlots } from "../../providers/models/prompts.ts";
import { inBatches } from "../../support/batches.ts";
import { ChatError } from "../../support/chat.ts";
import { EverkeepError } from "../../support/errors.ts";
import { log } from "../../support/log.ts";
import { gistOf, type Heading, headingsIn, partsOf, type Section, sectionsAt } from "./sections.ts";

const MAX_TOPICS = 10_000;
const CALLS_AT_ONCE = 4;
/** In characters: the most text in one question, and in one numbered block of an outline's. */
const WINDOW = 24_000;
const BLOCK = 400;
const TOPICS_PER_CALL = 8;
const LABELS = ["violence", "adult", "hate_speech", "personal_info", "financial", "medical"] as const;

const outlineSchema = z.object({
  topics: z.array(z.object({ name: z.string(), first_block: z.int(), depth: z.int() })),
});
const summariesSchema = z.object({
  topics: z.array(z.object({ number: z.int(), summary: z.string(), labels: z.array(z.enum(LABELS)) })),
});
const overviewSchema = z.object({ summary: z.string(), category_id: z.string() });

export interface AnalysisParts {
  chat: ChatModel | null;
  prompts: PromptSlots;
}

export interface Material {
  title: string;
  text: string;
  /** Rows of data, in which nothing is a heading. */
  isTabular: boolean;
  /** Those that it may be put in. */
  categories: readonly Category[];
  /** The topics to summarise, if the outline is settled. */
  sections?: Section[];
}

export interface Analysis {
  sections: Section[];
  summary: string;
  /** Null when none was chosen. */
  categoryId: string | null;
  /** Why the model left a part of it as it would be without one. */
  failure?: ChatError;
}

/** Null when the model fails. The prompt slot is `knowledge_<name>`. */
type Ask = <Answer>(name: string, schema: z.ZodType<Answer>, data: object) => Promise<Answer | null>;

export async function plainAnalysis({ title, text, isTabular }: Material, outlined: Heading[] = []): Promise<Analysis> {
  const headings = outlined.length > 0 || isTabular ? outlined : await headingsIn(text);
  if (headings.length > MAX_TOPICS) {
    throw new EverkeepError("INVALID_INPUT", `A document may have at most ${MAX_TOPICS} headings; split the file`);
  }
  const sections = sectionsAt(text, headings.length > 0 ? headings : partsOf(text, title), title);
  return { sections, summary: gistOf(text) || title, categoryId: null };
}

export async function analyse(parts: AnalysisParts, material: Material, signal?: AbortSignal): Promise<Analysis> {
  if (!parts.chat) return await plainAnalysis(material);
  const { title, text, isTabular, categories } = material;
  let failure: ChatError | undefined;
  const ask = asker(parts, (error) => failure ??= error, signal);
  const needsOutline = !material.sections && !isTabular && (await headingsIn(text)).length === 0;
  const unaided = await plainAnalysis(material, needsOutline ? await outline(ask, text) : []);
  const plain = material.sections ?? unaided.sections;
  const [sections, overview] = await Promise.all([
    summarised(ask, plain),
    ask("overview", overviewSchema, {
      title,
      categories,
      topics: plain.slice(0, 200).map(({ name }) => name),
      opening: clip(text, WINDOW / 2),
    }),
  ]);
  return {
    sections,
    summary: overview?.summary.trim() || unaided.summary,
    failure,
    categoryId: categories.find(({ id }) => id === overview?.category_id.trim())?.id ?? null,
  };
}

function asker({ chat, prompts }: AnalysisParts, onFailure: (error: ChatError) => void, signal?: AbortSignal): Ask {
  const limit = pLimit(CALLS_AT_ONCE);
  return (part, schema, data) =>
    limit(async () => {
      const name = `knowledge_${part}`;
      try {
        return await chat?.ask({ name, schema, system: prompts.get(name), user: JSON.stringify(data), signal }) ?? null;
      } catch (error) {
        if (!(error instanceof ChatError)) throw error;
        // The model logs an outage once, however often the waiting work asks.
        if (error.fault !== "outage") log.warn`A document waits for its ${part}: ${error.message}`;
        onFailure(error);
        return null;
      }
    });
}

/** The model only says where topics start, so it can neither drop nor change any text. */
async function outline(ask: Ask, text: string): Promise<Heading[]> {
  const windows = await Promise.all(
    cutsIn(text, WINDOW).map(async (start, at, starts) => {
      const window = text.slice(start, starts[at + 1]);
      const offsets = blocksIn(window);
      const blocks = offsets.map((offset, number) => ({ number, text: window.slice(offset, offsets[number + 1]) }));
      const answer = blocks.length > 1 ? await ask("outline", outlineSchema, { blocks }) : null;
      const byBlock = new Map(answer?.topics.map((topic) => [topic.first_block, topic]));
      return offsets.flatMap((offset, number) => {
        const topic = byBlock.get(number);
        return topic?.name.trim()
          ? [{ offset: start + offset, name: opening(topic.name, 100), level: topic.depth }]
          : [];
      });
    }),
  );
  return windows.flat();
}

/** Where each line starts, and each piece of a long one. */
function blocksIn(text: string): number[] {
  return [...text.matchAll(/^.*\S.*$/gm)].flatMap((line) => cutsIn(line[0], BLOCK).map((cut) => line.index + cut));
}

async function summarised(ask: Ask, sections: Section[]): Promise<Section[]> {
  const batches = inBatches(sections, TOPICS_PER_CALL);
  const done = await Promise.all(batches.map(async (batch) => {
    const topics = batch.map(({ name, content }, number) => ({
      number,
      name,
      text: clip(content, WINDOW / batch.length),
    }));
    const answer = await ask("summaries", summariesSchema, { topics });
    return batch.map((section, number) => {
      const found = answer?.topics.find((topic) => topic.number === number);
      return { ...section, summary: found?.summary.trim() || section.summary, labels: [...new Set(found?.labels)] };
    });
  }));
  return done.flat();
}
