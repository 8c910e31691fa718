import { z } from "zod";
import { numeric } from "../support/lenient.ts";

export const paging = {
  page: numeric(z.int().min(1)).default(1),
  page_size: numeric(z.int().min(1).max(100)).default(20),
};

/** What an answer says of its page, beside the items. */
export const pageFigures = { total: z.int(), page: z.int(), page_size: z.int() };

interface Paging {
  page: number;
  page_size: number;
}

export function offsetOf({ page, page_size }: Paging): number {
  return (page - 1) * page_size;
}

export function pageOf<T>(items: readonly T[], wanted: Paging): T[] {
  const offset = offsetOf(wanted);
  return items.slice(offset, offset + wanted.page_size);
}
