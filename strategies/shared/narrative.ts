import { z } from "zod";
import {
  contentHash,
  type Context,
  type Episode,
  formatMinute,
  opening,
  plainSummary,
  STOP_WORDS,
  wordsOf,
} from "../../src/sdk/strategy.ts";
import { type AskingRun, askInParts } from "./asking.ts";
import { calendarNote } from "./material.ts";

export const storySchema = z.object({
  title: z.string(),
  content: z.string().refine((content) => content.trim() !== ""),
  summary: z.string().nullable().default(null),
});

const episodeSchema = storySchema.extend({ language: z.string().nullable().default(null) });

/** Scripts that tell their language. Kana comes first, since Japanese has Han characters too. */
const SCRIPTS = Object.entries({
  Japanese: /[\p{sc=Hiragana}\p{sc=Katakana}]/u,
  Chinese: /\p{sc=Han}/u,
  Korean: /\p{sc=Hangul}/u,
  Thai: /\p{sc=Thai}/u,
  Greek: /\p{sc=Greek}/u,
});
/** A text is in a language if this share of its words show it. */
const TELLING_SHARE = 0.25;

export type Narrative = Pick<Episode, "subject" | "summary" | "content" | "language" | "verbatim" | "writtenHash">;

export function narrativeOf(parts: (z.output<typeof storySchema> & { language?: string | null })[]): Narrative {
  const content = parts.map((part) => part.content.trim()).join("\n\n");
  return {
    subject: opening(parts[0].title.trim() || content, 200),
    summary: opening(parts[0].summary?.trim() ?? "", 1000) || plainSummary(content),
    content,
    language: languageNamed(parts[0].language) ?? languageShownBy(content),
    verbatim: false,
    writtenHash: contentHash(content),
  };
}

/** Has the model tell a transcript as a story. `times` are those of its messages. */
export async function narrate(
  run: AskingRun,
  context: Context,
  transcript: string,
  times: number[],
  { urgent = false } = {},
): Promise<Narrative> {
  const zone = context.settings.memory.timezone;
  return narrativeOf(
    await askInParts(run, context, {
      name: "episode",
      schema: episodeSchema,
      slot: "episode_extract",
      placeholder: "conversation",
      values: { conversation_start_time: formatMinute(times[0], zone) },
      context: calendarNote(times, zone),
      data: transcript,
      urgent,
    }),
  );
}

/** The name goes into later prompts, so only one that looks like a language's is taken. */
function languageNamed(answer: string | null | undefined): string | null {
  const name = answer?.trim() ?? "";
  return /^[A-Z][a-z]{2,15}( [A-Z][a-z]{2,15})?$/.test(name) ? name : null;
}

/** For a model that names none. */
function languageShownBy(text: string): string | null {
  const words = wordsOf(text).filter((word) => !/^\d/.test(word));
  const shows = (test: (word: string) => boolean): boolean => words.filter(test).length > TELLING_SHARE * words.length;
  return SCRIPTS.find(([, script]) => shows((word) => script.test(word)))?.[0] ??
    (shows((word) => word.length > 1 && STOP_WORDS.has(word)) ? "English" : null);
}
