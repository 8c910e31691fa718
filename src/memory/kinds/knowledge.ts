// What a library of documents says of itself: its categories, its documents' ages and, for a knowledge base, its name.

import { z } from "zod";
import { LIBRARY_TRACKS } from "../owner.ts";
import { optionalYamlText, readFrontMatter, yamlList, yamlText } from "./front_matter_values.ts";
import type { FileKind, MemoryRecord } from "./kind.ts";
import { type Dated, dates, readDates, writeDates } from "./knowledge_keys.ts";

export interface Category {
  id: string;
  /** Only in a knowledge base. In a scope's space the id is the name. */
  name?: string;
  description: string;
}

export interface Taxonomy extends MemoryRecord {
  categories: Category[];
}

/** Its id is its owner's. */
export interface KnowledgeBase extends MemoryRecord, Dated {
  name: string;
  description: string;
  ownerId: string | null;
  /** Earlier releases did not say. */
  ownerTrack: "user" | "agent" | null;
}

export const TAXONOMY_ID = "taxonomy";
export const TAXONOMY_FILE = ".taxonomy.md";
export const BASE_FILE = ".base.md";

const taxonomySchema = z.object({
  categories: yamlList(z.looseObject({ id: yamlText, name: yamlText.optional(), description: optionalYamlText })),
});

export const taxonomyKind: FileKind<Taxonomy> = {
  layout: "file",
  name: "knowledge_taxonomy",
  tracks: LIBRARY_TRACKS,
  pattern: /^\.taxonomy\.md$/,
  pathOf: () => TAXONOMY_FILE,
  inputs: () => ({}),
  read: ({ frontMatter }) => ({ id: TAXONOMY_ID, ...readFrontMatter(taxonomySchema, frontMatter) }),
  write: ({ categories }) => ({ frontMatter: { kind: "knowledge_taxonomy", categories }, body: "" }),
};

const baseSchema = z.object({
  name: yamlText,
  description: optionalYamlText,
  owner_id: optionalYamlText,
  owner_type: z.enum(["user", "agent"]).nullable().default(null),
  ...dates,
});

export const baseKind: FileKind<KnowledgeBase> = {
  layout: "file",
  name: "knowledge_base",
  tracks: ["knowledge_base"],
  pattern: /^\.base\.md$/,
  pathOf: () => BASE_FILE,
  inputs: () => ({}),

  read({ frontMatter }, _path, owner): KnowledgeBase {
    const keys = readFrontMatter(baseSchema, frontMatter);
    const { name, description, owner_type: ownerTrack } = keys;
    return { id: owner.id, name, description, ownerId: keys.owner_id || null, ownerTrack, ...readDates(keys) };
  },

  write: (base) => ({
    frontMatter: {
      type: "knowledge_base",
      schema_version: 1,
      name: base.name,
      description: base.description,
      owner_id: base.ownerId,
      owner_type: base.ownerTrack ?? undefined,
      ...writeDates(base),
    },
    body: "",
  }),
};

/** When each document that does not say so itself was made, by its id. EverOS's files give no times. */
export interface DocumentDates extends MemoryRecord {
  times: Record<string, number>;
}

export const DATES_ID = "dates";

const datesSchema = z.object({ created_at_ms: z.record(z.string(), z.coerce.number()).default({}) });

export const datesKind: FileKind<DocumentDates> = {
  layout: "file",
  name: "knowledge_dates",
  tracks: LIBRARY_TRACKS,
  pattern: /^\.dates\.md$/,
  pathOf: () => ".dates.md",
  inputs: () => ({}),
  read: ({ frontMatter }) => ({ id: DATES_ID, times: readFrontMatter(datesSchema, frontMatter).created_at_ms }),
  write: ({ times }) => ({ frontMatter: { kind: "knowledge_dates", created_at_ms: times }, body: "" }),
};
