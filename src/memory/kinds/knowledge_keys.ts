// What the files of a knowledge library have in common.

import { z } from "zod";
import { optionalYamlTime, yamlList, yamlText, yamlTime } from "./front_matter_values.ts";

/** Null in files that EverOS wrote. */
export interface Dated {
  createdAt: number | null;
  updatedAt: number | null;
}

export interface Tagged {
  tagIds: string[];
  /** Rises with each change of tags. */
  version: number;
}

export const dates = { created_at: optionalYamlTime, updated_at: optionalYamlTime };
export const tags = { tag_ids: yamlList(yamlText), version: z.coerce.number().default(0) };

export function readDates(keys: z.output<z.ZodObject<typeof dates>>): Dated {
  return { createdAt: keys.created_at, updatedAt: keys.updated_at };
}

export function writeDates({ createdAt, updatedAt }: Dated): Record<string, unknown> {
  return { created_at: yamlTime(createdAt), updated_at: yamlTime(updatedAt) };
}

export function writeTags({ tagIds, version }: Tagged): Record<string, unknown> {
  return { tag_ids: tagIds.length > 0 ? tagIds : undefined, version: version || undefined };
}

/** A file in a document's folder, but not in the `.<folder>.backup` that an interrupted EverOS leaves. */
export function inDocumentFolder(name: RegExp): RegExp {
  return new RegExp(String.raw`^[^/]+/(?!\.[^/]*\.backup/)[^/]+/${name.source}$`);
}
