import { get } from "./get.ts";
import { health } from "./health.ts";
import { add, flush } from "./memorize.ts";
import type { AnyOperation } from "./operation.ts";
import { ready } from "./ready.ts";
import { recall } from "./recall.ts";
import { search } from "./search.ts";
import { getTask, listTasks } from "./tasks.ts";

/** The route table. A fixed path comes before a path with a parameter that would also match it. */
export const OPERATIONS = {
  add,
  flush,
  get,
  search,
  recall,
  listTasks,
  getTask,
  health,
  ready,
} satisfies Record<string, AnyOperation>;
