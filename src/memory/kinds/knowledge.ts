// What a library of documents says of itself: its categories and, for a knowledge base, its name.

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
  read: ({ frontMatter }) => ({ id: TAXONOMY_ID, ...readFrontMatter(taxonomySchema, frontMatter) }),
  write: ({ categories }) => ({ frontMatter: { kind: "knowledge_taxonomy", categories }, body: "" }),
};

const baseSchema = z.object({ name: yamlText, description: optionalYamlText, owner_id: optionalYamlText, ...dates });

export const baseKind: FileKind<KnowledgeBase> = {
  layout: "file",
  name: "knowledge_base",
  tracks: ["knowledge_base"],
  pattern: /^\.base\.md$/,
  pathOf: () => BASE_FILE,

  read({ frontMatter }, _path, owner): KnowledgeBase {
    const keys = readFrontMatter(baseSchema, frontMatter);
    const { name, description } = keys;
    return { id: owner.id, name, description, ownerId: keys.owner_id || null, ...readDates(keys) };
  },

  write: (base) => ({
    frontMatter: {
      type: "knowledge_base",
      schema_version: 1,
      name: base.name,
      description: base.description,
      owner_id: base.ownerId,
      ...writeDates(base),
    },
    body: "",
  }),
};
