// The topics of a knowledge base.

import { z } from "zod";
import { documentIn, notFound, topicsWithRoot } from "./library/library.ts";
import { type Topic, topicKind } from "../../memory/kinds/mod.ts";
import type { OwnerMemory } from "../../memory/owner_memory.ts";
import type { Services } from "../services.ts";
import { defineOperation } from "../operation.ts";
import { pageFigures, paging } from "../paging.ts";
import { inOwnBases, openBase, pathId } from "./base_access.ts";
import { placementFields, placementOf } from "./base_categories.ts";
import { documentPath } from "./base_documents.ts";
import { around, pageOfTopics, times, timesOf } from "./fields.ts";

export const topicPath = documentPath.extend({ topic_id: pathId });

export const topicSchema = z.object({
  id: z.string(),
  doc_id: z.string(),
  kb_id: z.string(),
  name: z.string(),
  type: z.enum(["root", "section"]),
  tag_ids: z.array(z.string()),
  version: z.int(),
  depth: z.int(),
  seq: z.int(),
  parent_id: z.string().nullable(),
  summary: z.string(),
  content: z.string().nullable(),
  ...times,
});

export function topicView(
  services: Services,
  library: OwnerMemory,
  topic: Topic,
  withContent: boolean,
): z.output<typeof topicSchema> {
  const isRoot = topic.position === 0;
  return {
    id: topic.id,
    doc_id: topic.parentId,
    kb_id: library.owner.id,
    name: topic.name,
    type: isRoot ? "root" : "section",
    tag_ids: topic.tagIds,
    version: topic.version,
    depth: topic.depth,
    seq: topic.position,
    parent_id: isRoot ? null : topic.parentTopicId ?? `${topic.parentId}_0`,
    summary: topic.summary,
    content: withContent && !isRoot ? topic.content : null,
    ...timesOf(services, library, topicKind, topic),
  };
}

export function topicIn(library: OwnerMemory, { doc_id, topic_id }: z.output<typeof topicPath>): Topic {
  const topic = topicsWithRoot(library, documentIn(library, doc_id)).find(({ id }) => id === topic_id);
  if (!topic) throw notFound("topic", topic_id);
  return topic;
}

export const listBaseTopics = defineOperation({
  method: "GET",
  path: "/knowledge_bases/{kb_id}/documents/{doc_id}/topics",
  summary: "List a document's topics, depth first from its root",
  access: "read",
  input: documentPath.extend({
    include: z.array(z.string()).default([]).describe("`content` adds the bodies"),
    page: paging.page,
    page_size: paging.page_size.unwrap().optional().describe("Without it, all are on one page"),
    around,
  }),
  output: z.object({ topics: z.array(topicSchema), ...pageFigures }),
  reach: inOwnBases,

  async run({ kb_id, doc_id, include, page_size, ...wanted }, call) {
    const library = await openBase(call, kb_id);
    const all = topicsWithRoot(library, documentIn(library, doc_id));
    const { topics, ...figures } = pageOfTopics(all, { ...wanted, page_size: page_size ?? all.length });
    const withContent = include.includes("content");
    return { topics: topics.map((topic) => topicView(call.services, library, topic, withContent)), ...figures };
  },
});

export const getBaseTopic = defineOperation({
  method: "GET",
  path: "/knowledge_bases/{kb_id}/documents/{doc_id}/topics/{topic_id}",
  summary: "Read a topic in a knowledge base",
  access: "read",
  input: topicPath,
  output: topicSchema.extend({
    ...placementFields,
    labels: z.array(z.string()),
    children_ids: z.array(z.string()),
    metadata: z.object({ path: z.string() }),
  }),
  reach: inOwnBases,

  async run(input, call) {
    const library = await openBase(call, input.kb_id);
    const topic = topicIn(library, input);
    return {
      ...topicView(call.services, library, topic, true),
      ...placementOf(library, topic),
      labels: topic.labels,
      children_ids: topic.childIds,
      metadata: { path: topic.path },
    };
  },
});
