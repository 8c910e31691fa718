// What callers are told about the chat model's part in their memory.

import { z } from "zod";
import type { CellClosed } from "../memory/events.ts";
import { episodeKind } from "../memory/kinds/mod.ts";
import type { Services } from "../services.ts";
import type { Transaction } from "../store/database.ts";

export const promptsField = z.record(z.string().max(64), z.string().max(20_000)).optional()
  .describe("Prompt templates for this call, by slot");

export const verbatimField = z.boolean().optional()
  .describe("With `extracted`: an episode is the dated transcript, since no chat model has told it");

/** The cells that these runs are to tell. Ask in the transaction that queued them: a finished run keeps no payload. */
export async function cellsToTell({ chat }: Services, { sql }: Transaction, runIds: string[]): Promise<CellClosed[]> {
  if (!chat || runIds.length === 0) return [];
  const runs = await sql.selectFrom("runs").select("payload").where("id", "in", runIds)
    .where("strategy", "=", "extract_episode").execute();
  return runs.map(({ payload }) => JSON.parse(payload));
}

export async function leftVerbatim({ chat, reader }: Services, cells: CellClosed[]): Promise<boolean> {
  for (const { owners: [owner], cellId } of cells) {
    if ((await reader.open(owner)).childrenOf(episodeKind, cellId)[0]?.verbatim) return true;
  }
  return chat === null;
}

export const chatHealthSchema = z.object({
  healthy: z.boolean(),
  reasons: z.array(z.string()),
  episodes: z.enum(["narrative", "verbatim"]).describe("What new episodes are at present"),
  awaiting_upgrade: z.int().describe("Verbatim episodes that will be rewritten unaided"),
});

export async function chatHealth({ chat, prompts, database }: Services): Promise<z.output<typeof chatHealthSchema>> {
  const { count } = await database.sql.selectFrom("runs").select(({ fn }) => fn.countAll<number>().as("count"))
    .where("strategy", "=", "upgrade_episode").where("finished_at", "is", null).executeTakeFirstOrThrow();
  const reasons = [...chat?.problem ? [chat.problem] : [], ...prompts.problems];
  const episodes = chat && !chat.problem ? "narrative" : "verbatim";
  return { healthy: reasons.length === 0, reasons, episodes, awaiting_upgrade: count };
}
