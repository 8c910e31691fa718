// The topics of a knowledge base, and their tags.

import { z } from "zod";
import { documentKind, type Topic, topicKind } from "../../../memory/kinds/mod.ts";
import type { OwnerMemory } from "../../../memory/owner_memory.ts";
import { EverkeepError } from "../../../support/errors.ts";
import { numeric } from "../../../support/lenient.ts";
import { defineOperation } from "../../operation.ts";
import { pageFigures, pageOf, paging } from "../../paging.ts";
import type { Services } from "../../services.ts";
import { around, pageOfTopics, times, timesOf } from "../fields.ts";
import {
  datesOf,
  documentIn,
  documentsOf,
  notFound,
  tagsOf,
  topicsTagged,
  topicsWithRoot,
} from "../library/library.ts";
import { changeBase, inOwnBases, openBase, pathId } from "./access.ts";
import { placementFields, placementOf } from "./categories.ts";
import { documentPath } from "./documents.ts";

const MAX_TAGS = 50;

const topicPath = documentPath.extend({ topic_id: pathId });

const topicSchema = z.object({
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

function topicView(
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

function topicIn(library: OwnerMemory, { doc_id, topic_id }: z.output<typeof topicPath>): Topic {
  const topic = topicsWithRoot(library, documentIn(library, doc_id)).find(({ id }) => id === topic_id);
  if (!topic) throw notFound("topic", topic_id);
  return topic;
}

export const listBaseTopics = defineOperation({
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

export const tagIds = z.array(z.string().min(1).max(128));

export const replaceTopicTags = defineOperation({
  summary: "Set a topic's tags",
  access: "write",
  input: topicPath.extend({
    tag_ids: tagIds.max(100),
    version: numeric(z.int().min(0)).describe("The topic's, as last read"),
  }),
  output: z.object({
    topic_id: z.string(),
    requested: z.int(),
    tag_ids: z.array(z.string()),
    version: z.int(),
    truncated: z.boolean(),
    limit: z.literal(MAX_TAGS),
    dropped_count: z.int(),
  }),
  reach: inOwnBases,

  run: (input, call) =>
    changeBase(call, input.kb_id, async (draft, library) => {
      const topic = topicIn(library, input);
      if (input.version !== topic.version) {
        throw new EverkeepError("CONFLICT", `The topic is at version ${topic.version}; read it again: version`);
      }
      const requested = [...new Set(input.tag_ids)];
      const kept = requested.slice(0, MAX_TAGS);
      const isSame = new Set(kept).symmetricDifference(new Set(topic.tagIds)).size === 0;
      const { tagIds, version } = isSame ? topic : { tagIds: kept, version: topic.version + 1 };
      const change = {
        tagIds,
        version,
        createdAt: datesOf(library, topicKind, topic).createdAt,
        updatedAt: call.services.clock.now(),
      };
      if (!isSame && topic.position > 0) await draft.put(topicKind, { ...topic, ...change });
      else if (!isSame) await draft.put(documentKind, { ...documentIn(library, input.doc_id), ...change });
      const dropped_count = requested.length - kept.length;
      return {
        topic_id: topic.id,
        requested: requested.length,
        tag_ids: tagIds,
        version,
        truncated: dropped_count > 0,
        limit: MAX_TAGS as typeof MAX_TAGS,
        dropped_count,
      };
    }),
});

export const listTaggedTopics = defineOperation({
  summary: "List the topics that have all of these tags",
  access: "read",
  input: z.object({ kb_id: pathId, tag_ids: tagIds.min(1).max(100), ...paging }),
  output: z.object({ topics: z.array(topicSchema), total: z.int() }),
  reach: inOwnBases,

  async run(input, call) {
    const library = await openBase(call, input.kb_id);
    const all = topicsTagged(library, input.tag_ids);
    return {
      topics: pageOf(all, input).map((topic) => topicView(call.services, library, topic, false)),
      total: all.length,
    };
  },
});

export const countTags = defineOperation({
  summary: "Count the documents that have each of these tags",
  access: "read",
  input: z.object({ kb_id: pathId, tag_ids: tagIds.min(1).max(10_000) }),
  output: z.object({ items: z.array(z.object({ id: z.string(), document_count: z.int() })), total: z.int() }),
  reach: inOwnBases,

  async run({ kb_id, tag_ids }, call) {
    const library = await openBase(call, kb_id);
    const uses = Map.groupBy(documentsOf(library).flatMap((document) => tagsOf(library, document)), (id) => id);
    const items = [...new Set(tag_ids).intersection(uses)].sort().map((id) => ({
      id,
      document_count: uses.get(id)!.length,
    }));
    return { items, total: items.length };
  },
});
