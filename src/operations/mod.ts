import { edit } from "./edit.ts";
import { listFacts } from "./facts.ts";
import { feedback } from "./feedback.ts";
import { cascadeQuiesce, cascadeRebuild, cascadeStatus, cascadeSync } from "./cascade.ts";
import { get } from "./get.ts";
import { health } from "./health.ts";
import { add, flush } from "./memorize.ts";
import type { AnyOperation } from "./operation.ts";
import { provenance } from "./provenance.ts";
import { ready } from "./ready.ts";
import { recall } from "./recall.ts";
import { search } from "./search.ts";
import { bindTags, replaceTags, unbindTags } from "./tags.ts";
import { getTask, listTasks } from "./tasks.ts";
import { update } from "./update.ts";

/** The route table. A fixed path comes before a path with a parameter that would also match it. */
export const OPERATIONS = {
  add,
  flush,
  get,
  search,
  recall,
  listFacts,
  provenance,
  edit,
  update,
  feedback,
  bindTags,
  unbindTags,
  replaceTags,
  listTasks,
  getTask,
  cascadeStatus,
  cascadeSync,
  cascadeRebuild,
  cascadeQuiesce,
  health,
  ready,
} satisfies Record<string, AnyOperation>;
