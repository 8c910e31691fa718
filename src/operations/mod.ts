import { add, flush } from "../interfaces/dialects/memorize.ts";
import { whoami } from "./access/whoami.ts";
import { signObjects, uploadObject } from "./adding/objects.ts";
import { reextract } from "./adding/reextract.ts";
import { cascadeBackfill, cascadeQuiesce, cascadeRebuild, cascadeStatus, cascadeSync } from "./cascade.ts";
import { deleteByIds, deleteMemory } from "./correcting/delete.ts";
import { edit } from "./correcting/edit.ts";
import { feedback } from "./correcting/feedback.ts";
import { listForgotten, restoreForgotten } from "./correcting/forgotten.ts";
import { deleteMessage, updateMessage } from "./correcting/messages.ts";
import { bindTags, replaceTags, unbindTags } from "./correcting/tags.ts";
import { update } from "./correcting/update.ts";
import { KNOWLEDGE_OPERATIONS } from "./knowledge/mod.ts";
import { health, ownHealth, ready } from "./monitoring/health.ts";
import { traffic } from "./monitoring/metrics.ts";
import type { AnyOperation } from "./operation.ts";
import { exportMemory } from "./portability/export.ts";
import { importMemory } from "./portability/import.ts";
import { listFacts } from "./reading/facts.ts";
import { get } from "./reading/get.ts";
import { listOpen } from "./reading/open.ts";
import { listOwners, listScopes } from "./reading/owners.ts";
import { provenance } from "./reading/provenance.ts";
import { recall } from "./reading/recall.ts";
import { search } from "./reading/search.ts";
import { cancelRun, getRun, listRuns, retryRun } from "./work/runs.ts";
import { emitEvent, listStrategies, trigger } from "./work/strategies.ts";
import { getTask, listTasks, taskStats } from "./work/tasks.ts";

/** The route table. A fixed path comes before a path with a parameter that would also match it. */
export const OPERATIONS = {
  add,
  flush,
  get,
  search,
  recall,
  reextract,
  listOwners,
  listScopes,
  listOpen,
  listFacts,
  provenance,
  edit,
  update,
  deleteMemory,
  deleteByIds,
  deleteMessage,
  updateMessage,
  feedback,
  listForgotten,
  restoreForgotten,
  bindTags,
  unbindTags,
  replaceTags,
  listTasks,
  taskStats,
  getTask,
  cascadeStatus,
  cascadeSync,
  cascadeRebuild,
  cascadeBackfill,
  cascadeQuiesce,
  exportMemory,
  importMemory,
  trigger,
  emitEvent,
  listStrategies,
  listRuns,
  getRun,
  retryRun,
  cancelRun,
  traffic,
  signObjects,
  uploadObject,
  ...KNOWLEDGE_OPERATIONS,
  whoami,
  ownHealth,
  health,
  ready,
} satisfies Record<string, AnyOperation>;
