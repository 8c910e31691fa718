import { z } from "zod";
import {
  contentHash,
  type Episode,
  formatMinute,
  opening,
  plainSummary,
  type Services,
} from "../../src/sdk/strategy.ts";
import { type AskingRun, askInParts } from "./asking.ts";

export const storySchema = z.object({
  title: z.string(),
  content: z.string().refine((content) => content.trim() !== ""),
  summary: z.string().nullable().default(null),
});

export type Narrative = Pick<Episode, "subject" | "summary" | "content" | "verbatim" | "writtenHash">;

export function narrativeOf(parts: z.output<typeof storySchema>[]): Narrative {
  const content = parts.map((part) => part.content.trim()).join("\n\n");
  return {
    subject: opening(parts[0].title.trim() || content, 200),
    summary: opening(parts[0].summary?.trim() ?? "", 1000) || plainSummary(content),
    content,
    verbatim: false,
    writtenHash: contentHash(content),
  };
}

/** Has the model tell a transcript as a story. */
export async function narrate(
  run: AskingRun,
  services: Services,
  transcript: string,
  startedAt: number,
): Promise<Narrative> {
  const conversation_start_time = formatMinute(startedAt, services.settings.memory.timezone);
  return narrativeOf(
    await askInParts(run, services, {
      name: "episode",
      schema: storySchema,
      slot: "episode_extract",
      placeholder: "conversation",
      values: { conversation_start_time, custom_instructions: "" },
      data: transcript,
    }),
  );
}
