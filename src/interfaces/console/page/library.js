// A scope's own knowledge and a knowledge base, behind one set of calls.

import { api } from "./api.js";
import { PAGE_SIZE } from "./parts.js";
import { scopeOf } from "./routing.js";

/**
 * @typedef {object} Library
 * @property {import("./routing.js").Place} place The parameters that name it.
 * @property {(page: number) => Promise<{ total: number, documents: Listed[] }>} list
 * @property {(query: string) => Promise<{ hits: Hit[], notices: string[] }>} search
 * @property {(id: string, wanted: { page: number, around?: string }) => Promise<TopicPage>} read
 * @property {(id: string) => Promise<number>} remove Resolves to the number of topics that went.
 *
 * @typedef {{ id: string, title: string, category: string | null, topic_count: number, updated_at: string }} Listed
 * @typedef {{ id: string, name: string, depth: number, content: string | null }} Topic
 * @typedef {Topic & Pick<Output<"searchBase">["hits"][number], "document" | "passage" | "summary">} Hit
 * @typedef {Omit<Output<"listTopics">, "topics" | "page_size"> & { topics: Topic[] }} TopicPage
 */

/** @import { Output } from "everkeep/client" */

/** @param {import("./routing.js").Place} place */
export function libraryAt(place) {
  return place.base ? knowledgeBase(place.base) : space(scopeOf(place));
}

/** @param {import("./routing.js").Scope} scope @returns {Library} */
function space(scope) {
  return {
    place: scope,
    async list(page) {
      const { total, documents } = await api.listDocuments({ ...scope, page, sort_by: "updated_at" });
      return { total, documents: documents.map((one) => ({ ...one, id: one.doc_id, category: one.category_id })) };
    },
    async search(query) {
      const { hits, notices } = await api.searchKnowledge({ ...scope, query, include_content: true });
      return { hits: hits.map((hit) => ({ ...hit, id: hit.topic_id, name: hit.topic_path })), notices };
    },
    async read(doc_id, wanted) {
      const { topics, ...rest } = await api.listTopics({ ...scope, doc_id, ...wanted });
      return { ...rest, topics: topics.map((topic) => ({ ...topic, id: topic.topic_id, name: topic.topic_name })) };
    },
    // There is no answer if there was no document.
    remove: async (doc_id) => (await api.deleteDocument({ ...scope, doc_id }))?.deleted_topics ?? 0,
  };
}

/** @param {string} kb_id @returns {Library} */
function knowledgeBase(kb_id) {
  return {
    place: { base: kb_id },
    async list(page) {
      const { total, documents } = await api.listBaseDocuments({ kb_id, page });
      return { total, documents: documents.map((one) => ({ ...one, category: one.category_name })) };
    },
    search: (query) => api.searchBase({ kb_id, query, include: ["content"] }),
    async read(doc_id, wanted) {
      const [document, { topics, total, page }] = await Promise.all([
        api.getBaseDocument({ kb_id, doc_id }),
        api.listBaseTopics({ kb_id, doc_id, include: ["content"], page_size: PAGE_SIZE, ...wanted }),
      ]);
      // The root stands for the document, which heads the page.
      return { document, total, page, topics: topics.filter(({ type }) => type !== "root") };
    },
    remove: async (doc_id) => (await api.deleteBaseDocument({ kb_id, doc_id })).deleted_topics,
  };
}
