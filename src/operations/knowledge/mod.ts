import { createBase, deleteBase, getBase, listBases, patchBase } from "./bases/bases.ts";
import { createBaseCategory, deleteBaseCategory, listBaseCategories, patchBaseCategory } from "./bases/categories.ts";
import {
  addBaseDocument,
  deleteBaseDocument,
  getBaseDocument,
  listBaseDocuments,
  patchBaseDocument,
  replaceBaseDocument,
} from "./bases/documents.ts";
import { searchBase } from "./bases/search.ts";
import { countTags, getBaseTopic, listBaseTopics, listTaggedTopics, replaceTopicTags } from "./bases/topics.ts";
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
