// The fields that the two dialects of knowledge have in common.

import { z } from "zod";
import type { Dated, Kind, MemoryRecord, Topic } from "../../../memory/kinds/mod.ts";
import type { OwnerMemory } from "../../../memory/owner_memory.ts";
import { formatTime } from "../../../memory/time.ts";
import { datesOf } from "../../../operations/knowledge/library.ts";
import { pageOf } from "../../../operations/paging.ts";
import type { Services } from "../../../operations/services.ts";
import { numeric } from "../../../support/lenient.ts";

export const title = z.string().trim().max(1000).regex(/[\p{L}\p{N}]/u, "Value error, a letter or digit is needed");
export const categoryId = z.string().max(256);
export const times = { created_at: z.string(), updated_at: z.string() };
export const searchFields = {
  method: z.enum(["hybrid", "keyword", "vector"]).default("hybrid"),
  top_k: numeric(z.int().min(1).max(100)).default(10),
  score_threshold: numeric(z.number()).nullish(),
};
export const searchFigures = { total: z.int(), took_ms: z.number(), notices: z.array(z.string()) };
export const hitDocument = z.object({ doc_id: z.string(), title: z.string(), summary: z.string() });
export const passage = z.object({ start: z.int(), end: z.int() }).nullable()
  .describe("The part of `content` that matched, in UTF-16 units. Null if its name or summary did");
export const around = z.string().max(256).optional().describe("A topic's id: the page that has it, in place of `page`");

export function pageOfTopics(
  all: Topic[],
  { around, page: asked, page_size }: { around?: string; page: number; page_size: number },
): { topics: Topic[]; total: number; page: number; page_size: number } {
  const at = all.findIndex(({ id }) => id === around);
  const page = at < 0 ? asked : Math.floor(at / page_size) + 1;
  return { topics: pageOf(all, { page, page_size }), total: all.length, page, page_size };
}

export function timesOf<T extends MemoryRecord & Dated>(
  { settings }: Services,
  library: OwnerMemory,
  kind: Kind<T>,
  record: T,
): { created_at: string; updated_at: string } {
  const { createdAt, updatedAt } = datesOf(library, kind, record);
  const zone = settings.memory.timezone;
  return { created_at: formatTime(createdAt, zone), updated_at: formatTime(updatedAt, zone) };
}

export function revisionView(
  { settings }: Services,
  { fields, updatedAt }: { fields: string[]; updatedAt: number },
): { updated_fields: string[]; updated_at: string } {
  return { updated_fields: fields, updated_at: formatTime(updatedAt, settings.memory.timezone) };
}
