import { whoami } from "../../operations/access/whoami.ts";
import { uploadObject } from "../../operations/adding/objects.ts";
import { reextract } from "../../operations/adding/reextract.ts";
import {
  cascadeBackfill,
  cascadeQuiesce,
  cascadeRebuild,
  cascadeStatus,
  cascadeSync,
} from "../../operations/cascade.ts";
import { deleteByIds, deleteMemory } from "../../operations/correcting/delete.ts";
import { edit } from "../../operations/correcting/edit.ts";
import { feedback } from "../../operations/correcting/feedback.ts";
import { listForgotten, restoreForgotten } from "../../operations/correcting/forgotten.ts";
import { deleteMessage, updateMessage } from "../../operations/correcting/messages.ts";
import { bindTags, replaceTags, unbindTags } from "../../operations/correcting/tags.ts";
import { update } from "../../operations/correcting/update.ts";
import { health, ownHealth, ready } from "../../operations/monitoring/health.ts";
import { traffic } from "../../operations/monitoring/metrics.ts";
import { exportMemory } from "../../operations/portability/export.ts";
import { importMemory } from "../../operations/portability/import.ts";
import { listFacts } from "../../operations/reading/facts.ts";
import { get } from "../../operations/reading/get.ts";
import { listOpen } from "../../operations/reading/open.ts";
import { listOwners, listScopes } from "../../operations/reading/owners.ts";
import { provenance } from "../../operations/reading/provenance.ts";
import { recall } from "../../operations/reading/recall.ts";
import { search } from "../../operations/reading/search.ts";
import { cancelRun, getRun, listRuns, retryRun } from "../../operations/work/runs.ts";
import { emitEvent, listStrategies, trigger } from "../../operations/work/strategies.ts";
import { getTask, listTasks, taskStats } from "../../operations/work/tasks.ts";
import * as documents from "../dialects/knowledge/base_documents.ts";
import * as topics from "../dialects/knowledge/base_topics.ts";
import * as bases from "../dialects/knowledge/bases.ts";
import * as space from "../dialects/knowledge/space.ts";
import { add, flush } from "../dialects/memorize.ts";
import { signingFailure, signObjects, UPLOAD_PATH } from "../dialects/objects.ts";
import { type Route, route, type Wire } from "./route.ts";

const BASE = "/api/v2/knowledge_bases/{kb_id}";
const MAY_QUEUE: Wire<{ status: string }> = { statusIf: [202, ({ status }) => status === "queued"] };

/**
 * The router, the OpenAPI document and the client are made from this table, whose names are the client's methods.
 * A fixed path comes before a path with a parameter that would also match it.
 */
export const ROUTES: Record<string, Route> = {
  // Memory
  add: route("POST /api/v2/memory/add", add, MAY_QUEUE),
  flush: route("POST /api/v2/memory/flush", flush, MAY_QUEUE),
  get: route("POST /api/v2/memory/get", get),
  search: route("POST /api/v2/memory/search", search),
  recall: route("POST /api/v2/memory/recall", recall),
  reextract: route("POST /api/v2/memory/reextract", reextract),
  listOwners: route("GET /api/v2/owners", listOwners),
  listScopes: route("GET /api/v2/scopes", listScopes),
  listOpen: route("POST /api/v2/memory/open", listOpen),
  listFacts: route("POST /api/v2/memory/facts", listFacts),
  provenance: route("POST /api/v2/memory/provenance", provenance),

  // Corrections
  edit: route("POST /api/v2/memory/edit", edit),
  update: route("POST /api/v2/memory/update", update),
  deleteMemory: route("POST /api/v2/memory/delete", deleteMemory),
  deleteByIds: route("POST /api/v2/memory/delete_by_ids", deleteByIds),
  deleteMessage: route("POST /api/v2/memory/delete_message", deleteMessage),
  updateMessage: route("POST /api/v2/memory/update_message", updateMessage),
  feedback: route("POST /api/v2/memory/feedback", feedback),
  listForgotten: route("POST /api/v2/memory/forgotten", listForgotten),
  restoreForgotten: route("POST /api/v2/memory/forgotten/restore", restoreForgotten),
  bindTags: route("POST /api/v2/memory/tag/bind", bindTags),
  unbindTags: route("POST /api/v2/memory/tag/unbind", unbindTags),
  replaceTags: route("POST /api/v2/memory/tag/replace", replaceTags),

  // Tasks, files and runs
  listTasks: route("GET /api/v2/tasks", listTasks),
  taskStats: route("GET /api/v2/tasks/stats", taskStats),
  getTask: route("GET /api/v2/tasks/{task_id}", getTask),
  cascadeStatus: route("GET /api/v2/cascade/status", cascadeStatus),
  cascadeSync: route("POST /api/v2/cascade/sync", cascadeSync),
  cascadeRebuild: route("POST /api/v2/cascade/rebuild", cascadeRebuild),
  cascadeBackfill: route("POST /api/v2/cascade/backfill", cascadeBackfill),
  cascadeQuiesce: route("POST /api/v2/cascade/quiesce", cascadeQuiesce, { bare: true }),
  exportMemory: route("POST /api/v2/transfers/export", exportMemory),
  importMemory: route("POST /api/v2/transfers/import", importMemory),
  trigger: route("POST /api/v2/ome/trigger", trigger, { bare: true }),
  emitEvent: route("POST /api/v2/ome/events", emitEvent),
  listStrategies: route("GET /api/v2/ome/strategies", listStrategies),
  listRuns: route("GET /api/v2/ome/runs", listRuns),
  getRun: route("GET /api/v2/ome/runs/{run_id}", getRun),
  retryRun: route("POST /api/v2/ome/runs/{run_id}/retry", retryRun),
  cancelRun: route("POST /api/v2/ome/runs/{run_id}/cancel", cancelRun),
  traffic: route("GET /api/v2/traffic", traffic),

  // Uploads
  signObjects: route("POST /api/v2/object/sign", signObjects, { bare: true, invalid: signingFailure }),
  uploadObject: route(`POST ${UPLOAD_PATH}`, uploadObject, { body: "stream", status: 204 }),

  // Knowledge as EverOS has it: one space for each scope
  uploadDocument: route("POST /api/v2/knowledge/documents", space.uploadDocument, { body: "form", status: 201 }),
  replaceDocument: route("PUT /api/v2/knowledge/documents/{doc_id}", space.replaceDocument, { body: "form" }),
  patchDocument: route("PATCH /api/v2/knowledge/documents/{doc_id}", space.patchDocument),
  deleteDocument: route("DELETE /api/v2/knowledge/documents/{doc_id}", space.deleteDocument, {
    statusIf: [204, ({ deleted_topics }) => deleted_topics === 0],
  }),
  listDocuments: route("GET /api/v2/knowledge/documents", space.listDocuments),
  getDocument: route("GET /api/v2/knowledge/documents/{doc_id}", space.getDocument),
  listTopics: route("GET /api/v2/knowledge/documents/{doc_id}/topics", space.listTopics),
  getTopic: route("GET /api/v2/knowledge/topics/{topic_id}", space.getTopic),
  listCategories: route("GET /api/v2/knowledge/categories", space.listCategories),
  searchKnowledge: route("POST /api/v2/knowledge/search", space.searchKnowledge),

  // Knowledge as EverOS Cloud has it: many bases
  createBase: route("POST /api/v2/knowledge_bases", bases.createBase, { status: 201 }),
  listBases: route("GET /api/v2/knowledge_bases", bases.listBases),
  getBase: route(`GET ${BASE}`, bases.getBase),
  patchBase: route(`PATCH ${BASE}`, bases.patchBase),
  deleteBase: route(`DELETE ${BASE}`, bases.deleteBase),
  createBaseCategory: route(`POST ${BASE}/categories`, bases.createBaseCategory, { status: 201 }),
  listBaseCategories: route(`GET ${BASE}/categories`, bases.listBaseCategories),
  patchBaseCategory: route(`PATCH ${BASE}/categories/{category_id}`, bases.patchBaseCategory),
  deleteBaseCategory: route(`DELETE ${BASE}/categories/{category_id}`, bases.deleteBaseCategory),
  addBaseDocument: route(`POST ${BASE}/documents`, documents.addBaseDocument, { status: 202 }),
  replaceBaseDocument: route(`PUT ${BASE}/documents/{doc_id}`, documents.replaceBaseDocument, { status: 202 }),
  listBaseDocuments: route(`GET ${BASE}/documents`, documents.listBaseDocuments),
  getBaseDocument: route(`GET ${BASE}/documents/{doc_id}`, documents.getBaseDocument),
  patchBaseDocument: route(`PATCH ${BASE}/documents/{doc_id}`, documents.patchBaseDocument),
  deleteBaseDocument: route(`DELETE ${BASE}/documents/{doc_id}`, documents.deleteBaseDocument),
  listBaseTopics: route(`GET ${BASE}/documents/{doc_id}/topics`, topics.listBaseTopics),
  getBaseTopic: route(`GET ${BASE}/documents/{doc_id}/topics/{topic_id}`, topics.getBaseTopic),
  replaceTopicTags: route(`POST ${BASE}/documents/{doc_id}/topics/{topic_id}/tag/replace`, topics.replaceTopicTags),
  listTaggedTopics: route(`GET ${BASE}/topics`, topics.listTaggedTopics),
  countTags: route(`POST ${BASE}/tags`, topics.countTags),
  searchBase: route(`POST ${BASE}/search`, topics.searchBase),

  // The server
  whoami: route("GET /api/v2/whoami", whoami),
  ownHealth: route("GET /api/v2/health", ownHealth),
  health: route("GET /health", health, { bare: true, withoutAccess: { status: "ok" } }),
  ready: route("GET /ready", ready, { bare: true }),
};
