import { z } from "zod";
import {
  DAY_MS,
  defineStrategy,
  episodeKind,
  type EpisodeWritten,
  type Foresight,
  foresightKind,
  formatDate,
  isDone,
  isNarrated,
  LATEST_TIMESTAMP,
  parseTime,
  receiptFor,
  receiptKind,
  utcDate,
} from "../src/sdk/strategy.ts";
import { askInParts } from "./shared/asking.ts";
import { materialOf } from "./shared/material.ts";
import { ON_EPISODE_NARRATED, perOwner, stillSay } from "./shared/owner_runs.ts";

const MAX_FORESIGHTS = 10;

const foresightSchema = z.object({
  text: z.string(),
  evidence: z.string(),
  start_date: z.string().nullable().default(null),
  end_date: z.string().nullable().default(null),
  duration_days: z.int().nullable().default(null),
});

export const extractForesight = defineStrategy<EpisodeWritten>({
  name: "extract_foresight",
  description: "Notes what a conversation says will matter later, and for how long",
  enabled: false,
  ...ON_EPISODE_NARRATED,
  key: perOwner("foresights"),

  async execute(run, context): Promise<void> {
    const { owner, episodeId } = run.payload;
    const zone = context.settings.memory.timezone;
    const memory = await context.reader.open(owner);
    const episode = memory.get(episodeKind, episodeId);
    if (!context.chat || episode?.parentType !== "memcell") return;
    if (!isNarrated(episode) || isDone(memory, "foresights", episode)) return;

    const { notes, text } = materialOf(memory, episode, zone);
    const answers = await askInParts(run, context, {
      name: "foresights",
      schema: z.object({ foresights: z.array(foresightSchema) }),
      slot: "foresight_extract",
      placeholder: "conversation",
      context: notes,
      data: text,
    });
    const found = answers.flatMap(({ foresights }) => foresights.slice(0, MAX_FORESIGHTS)).filter(({ text }) =>
      text.trim()
    );

    await run.commit("save", owner, async (draft) => {
      if (!await stillSay(draft, episode)) return;
      const { sessionId, timestamp, parentType, parentId } = episode;
      const origin = { sessionId, timestamp, parentType, parentId };
      const made: string[] = [];
      for (const foresight of found) {
        const { text, evidence } = foresight;
        const period = periodOf(foresight, formatDate(timestamp, zone));
        made.push((await draft.add(foresightKind, { ...origin, text, evidence, ...period })).id);
      }
      await draft.add(receiptKind, receiptFor("foresights", episode, { made }));
    });
  },
});

/** It starts with the conversation unless told otherwise. Its end and its duration follow from each other. */
function periodOf(
  { start_date, end_date, duration_days }: z.output<typeof foresightSchema>,
  saidOn: string,
): Pick<Foresight, "startDate" | "endDate" | "durationDays"> {
  const start = parseTime(start_date ?? "", "UTC") ?? Date.parse(saidOn);
  const end = parseTime(end_date ?? "", "UTC") ?? start + (duration_days ?? NaN) * DAY_MS;
  const ends = end >= start && end <= LATEST_TIMESTAMP;
  return {
    startDate: utcDate(start),
    endDate: ends ? utcDate(end) : null,
    durationDays: ends ? Math.round((end - start) / DAY_MS) : null,
  };
}
