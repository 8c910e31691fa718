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
  inputs: ({ parentId }) => ({ belongsTo: parentId }),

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
