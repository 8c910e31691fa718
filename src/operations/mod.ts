import { deleteByIds, deleteMemory, deleteMessage } from "./delete.ts";
import { edit } from "./edit.ts";
import { listFacts } from "./facts.ts";
import { feedback } from "./feedback.ts";
import { cascadeBackfill } from "./backfill.ts";
import { cascadeQuiesce, cascadeRebuild, cascadeStatus, cascadeSync } from "./cascade.ts";
import { get } from "./get.ts";
import { health } from "./health.ts";
import { KNOWLEDGE_OPERATIONS } from "./knowledge/mod.ts";
import { add, flush } from "./memorize.ts";
import { signObjects, uploadObject } from "./objects.ts";
import type { AnyOperation } from "./operation.ts";
import { listOwners } from "./owners.ts";
import { provenance } from "./provenance.ts";
import { ready } from "./ready.ts";
import { recall } from "./recall.ts";
import { reextract } from "./reextract.ts";
import { cancelRun, getRun, listRuns, retryRun } from "./runs.ts";
import { search } from "./search.ts";
import { listStrategies } from "./strategies.ts";
import { bindTags, replaceTags, unbindTags } from "./tags.ts";
import { getTask, listTasks, taskStats } from "./task_routes.ts";
import { exportMemory, importMemory } from "./transfers.ts";
import { traffic } from "./traffic.ts";
import { trigger } from "./trigger.ts";
import { update } from "./update.ts";

/** The route table. A fixed path comes before a path with a parameter that would also match it. */
export const OPERATIONS = {
  add,
  flush,
  get,
  search,
  recall,
  reextract,
  listOwners,
  listFacts,
  provenance,
  edit,
  update,
  deleteMemory,
  deleteByIds,
  deleteMessage,
  feedback,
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
  listStrategies,
  listRuns,
  getRun,
  retryRun,
  cancelRun,
  traffic,
  signObjects,
  uploadObject,
  ...KNOWLEDGE_OPERATIONS,
  health,
  ready,
} satisfies Record<string, AnyOperation>;
