// A library of documents: a scope's knowledge space, or one knowledge base. Both have the same files.

import { posix } from "node:path";
import { z } from "zod";
import { LIBRARY_TRACKS } from "../owner.ts";
import {
  optionalYamlText,
  optionalYamlTime,
  readFrontMatter,
  yamlList,
  yamlText,
  yamlTime,
} from "./front_matter_values.ts";
import type { FileKind, MemoryRecord } from "./kind.ts";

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

/** Its tags are those of its root topic, which has no file of its own. */
export interface KnowledgeDocument extends MemoryRecord, Dated, Tagged {
  /** `<category>/<title>_<id>`, with the title that it had when it was uploaded. */
  folder: string;
  categoryId: string;
  title: string;
  summary: string;
  sourceName: string | null;
  sourceType: string | null;
}

/** A section of a document. Its id is `<document>_<position>`. */
export interface Topic extends MemoryRecord, Dated, Tagged {
  /** Its document. */
  parentId: string;
  file: string;
  categoryId: string;
  /** From 1, depth first. */
  position: number;
  name: string;
  /** The title and the names of the topics down to this one. */
  path: string;
  summary: string;
  depth: number;
  parentTopicId: string | null;
  childIds: string[];
  labels: string[];
  /** Its own source lines, without its children's. */
  content: string;
}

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

const dates = { created_at: optionalYamlTime, updated_at: optionalYamlTime };
const tags = { tag_ids: yamlList(yamlText), version: z.coerce.number().default(0) };

function readDates(keys: z.output<z.ZodObject<typeof dates>>): Dated {
  return { createdAt: keys.created_at, updatedAt: keys.updated_at };
}

function writeDates({ createdAt, updatedAt }: Dated): Record<string, unknown> {
  return { created_at: yamlTime(createdAt), updated_at: yamlTime(updatedAt) };
}

function writeTags({ tagIds, version }: Tagged): Record<string, unknown> {
  return { tag_ids: tagIds.length > 0 ? tagIds : undefined, version: version || undefined };
}

/** A file in a document's folder, but not in the `.<folder>.backup` that an interrupted EverOS leaves. */
function inDocumentFolder(name: RegExp): RegExp {
  return new RegExp(String.raw`^[^/]+/(?!\.[^/]*\.backup/)[^/]+/${name.source}$`);
}

const documentSchema = z.object({
  doc_id: yamlText,
  category_id: optionalYamlText,
  title: yamlText,
  source_name: optionalYamlText,
  source_type: optionalYamlText,
  ...dates,
  ...tags,
});

export const documentKind: FileKind<KnowledgeDocument> = {
  layout: "file",
  name: "knowledge_document",
  tracks: LIBRARY_TRACKS,
  pattern: inDocumentFolder(/index\.md/),
  pathOf: (document) => `${document.folder}/index.md`,

  read({ frontMatter, body }, path): KnowledgeDocument | null {
    if (frontMatter.type !== "knowledge_document") return null;
    const keys = readFrontMatter(documentSchema, frontMatter);
    return {
      id: keys.doc_id,
      folder: posix.dirname(path),
      categoryId: keys.category_id,
      title: keys.title,
      summary: body.trim(),
      sourceName: keys.source_name || null,
      sourceType: keys.source_type || null,
      tagIds: keys.tag_ids,
      version: keys.version,
      ...readDates(keys),
    };
  },

  write: (document) => ({
    frontMatter: {
      type: "knowledge_document",
      id: document.id,
      doc_id: document.id,
      category_id: document.categoryId,
      title: document.title,
      schema_version: 1,
      source_name: document.sourceName ?? undefined,
      source_type: document.sourceType ?? undefined,
      ...writeDates(document),
      ...writeTags(document),
    },
    body: `${document.summary}\n`,
  }),
};

const topicSchema = z.object({
  doc_id: yamlText,
  category_id: optionalYamlText,
  topic_index: z.coerce.number().int(),
  topic_name: yamlText,
  topic_path: optionalYamlText,
  summary: optionalYamlText,
  depth: z.coerce.number().int().default(1),
  parent_node_id: optionalYamlText,
  children_node_ids: yamlList(yamlText),
  content_labels: yamlList(yamlText),
  ...dates,
  ...tags,
});

export const topicKind: FileKind<Topic> = {
  layout: "file",
  name: "knowledge_topic",
  tracks: LIBRARY_TRACKS,
  pattern: inDocumentFolder(/\d+_[^/]*\.md/),
  pathOf: (topic) => topic.file,

  read({ frontMatter, body }, path): Topic | null {
    if (frontMatter.type !== "knowledge_topic") return null;
    const keys = readFrontMatter(topicSchema, frontMatter);
    return {
      id: `${keys.doc_id}_${keys.topic_index}`,
      parentId: keys.doc_id,
      file: path,
      categoryId: keys.category_id,
      position: keys.topic_index,
      name: keys.topic_name,
      path: keys.topic_path,
      summary: keys.summary,
      depth: keys.depth,
      parentTopicId: keys.parent_node_id || null,
      childIds: keys.children_node_ids,
      labels: keys.content_labels,
      content: body,
      tagIds: keys.tag_ids,
      version: keys.version,
      ...readDates(keys),
    };
  },

  write: (topic) => ({
    frontMatter: {
      type: "knowledge_topic",
      id: topic.id,
      node_id: topic.id,
      doc_id: topic.parentId,
      category_id: topic.categoryId,
      topic_index: topic.position,
      topic_name: topic.name,
      topic_path: topic.path,
      summary: topic.summary,
      depth: topic.depth,
      parent_node_id: topic.parentTopicId,
      children_node_ids: topic.childIds,
      content_labels: topic.labels,
      schema_version: 1,
      ...writeDates(topic),
      ...writeTags(topic),
    },
    body: topic.content,
  }),
};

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
