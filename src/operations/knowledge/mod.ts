import { createBaseCategory, deleteBaseCategory, listBaseCategories, patchBaseCategory } from "./base_categories.ts";
import {
  addBaseDocument,
  deleteBaseDocument,
  getBaseDocument,
  listBaseDocuments,
  patchBaseDocument,
  replaceBaseDocument,
} from "./base_documents.ts";
import { searchBase } from "./base_search.ts";
import { countTags, listTaggedTopics, replaceTopicTags } from "./base_tags.ts";
import { getBaseTopic, listBaseTopics } from "./base_topics.ts";
import { createBase, deleteBase, getBase, listBases, patchBase } from "./bases.ts";
import { getTopic, listCategories, searchKnowledge } from "./space.ts";
import {
  deleteDocument,
  getDocument,
  listDocuments,
  listTopics,
  patchDocument,
  replaceDocument,
  uploadDocument,
} from "./space_documents.ts";

/** Both dialects: `/knowledge` is one space a scope, and `/knowledge_bases` is many bases. */
export const KNOWLEDGE_OPERATIONS = {
  uploadDocument,
  replaceDocument,
  patchDocument,
  deleteDocument,
  listDocuments,
  getDocument,
  listTopics,
  getTopic,
  listCategories,
  searchKnowledge,

  createBase,
  listBases,
  getBase,
  patchBase,
  deleteBase,
  createBaseCategory,
  listBaseCategories,
  patchBaseCategory,
  deleteBaseCategory,
  addBaseDocument,
  replaceBaseDocument,
  listBaseDocuments,
  getBaseDocument,
  patchBaseDocument,
  deleteBaseDocument,
  listBaseTopics,
  getBaseTopic,
  replaceTopicTags,
  listTaggedTopics,
  countTags,
  searchBase,
};
