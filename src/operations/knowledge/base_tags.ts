// The tags on a knowledge base's topics.

import { z } from "zod";
import { datesOf, documentIn, documentsOf, tagsOf, topicsTagged } from "./library/library.ts";
import { documentKind, topicKind } from "../../memory/kinds/mod.ts";
import { EverkeepError } from "../../support/errors.ts";
import { numeric } from "../../support/lenient.ts";
import { defineOperation } from "../operation.ts";
import { pageOf, paging } from "../paging.ts";
import { changeBase, inOwnBases, openBase, pathId } from "./base_access.ts";
import { topicIn, topicPath, topicSchema, topicView } from "./base_topics.ts";

const MAX_TAGS = 50;

export const tagIds = z.array(z.string().min(1).max(128));

export const replaceTopicTags = defineOperation({
  method: "POST",
  path: "/knowledge_bases/{kb_id}/documents/{doc_id}/topics/{topic_id}/tag/replace",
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
  method: "GET",
  path: "/knowledge_bases/{kb_id}/topics",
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
  method: "POST",
  path: "/knowledge_bases/{kb_id}/tags",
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
