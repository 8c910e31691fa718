import { posix } from "node:path";
import { z } from "zod";
import { LIBRARY_TRACKS } from "../owner.ts";
import { optionalYamlText, readFrontMatter, yamlList, yamlText } from "./front_matter_values.ts";
import type { FileKind, MemoryRecord } from "./kind.ts";
import {
  type Dated,
  dates,
  inDocumentFolder,
  readDates,
  type Tagged,
  tags,
  writeDates,
  writeTags,
} from "./knowledge_keys.ts";

/** Its tags are those of its root topic, which has no file of its own. */
export interface KnowledgeDocument extends MemoryRecord, Dated, Tagged {
  /** `<category>/<title>_<id>`, with the title that it had when it was uploaded. */
  folder: string;
  categoryId: string;
  title: string;
  summary: string;
  sourceName: string | null;
  sourceType: string | null;
  /** The pages or parts of its file that could not be read. */
  leftOut?: string[];
}

const documentSchema = z.object({
  doc_id: yamlText,
  category_id: optionalYamlText,
  title: yamlText,
  source_name: optionalYamlText,
  source_type: optionalYamlText,
  left_out: yamlList(yamlText),
  ...dates,
  ...tags,
});

export const documentKind: FileKind<KnowledgeDocument> = {
  layout: "file",
  name: "knowledge_document",
  tracks: LIBRARY_TRACKS,
  pattern: inDocumentFolder(/index\.md/),
  pathOf: (document) => `${document.folder}/index.md`,
  inputs: () => ({}),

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
      leftOut: keys.left_out,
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
      left_out: document.leftOut?.length ? document.leftOut : undefined,
      ...writeDates(document),
      ...writeTags(document),
    },
    body: `${document.summary}\n`,
  }),
};
