// A client for any runtime that has `fetch`.
import { EverkeepError } from "../support/errors.js";
import { ROUTES } from "./api.js";
import { notEverkeep, pause, requestFor, sender } from "./transport.js";
export { EverkeepError };
/** A wait then outlasts its task by a third at most. */ const POLL_GROWTH = 1.3;
const LONGEST_POLL_MS = 1000;
export function createClient(options = {}) {
  const request = sender(options);
  const methods = Object.entries(ROUTES).map(([name, route])=>[
      name,
      async (input = {}, signal)=>{
        const { path, ...init } = requestFor(route, input);
        return await dataOf(await request(path, {
          ...init,
          signal
        }));
      }
    ]);
  const client = {
    ...Object.fromEntries(methods),
    request,
    async waitForTask (task_id, signal) {
      for(let waitMs = 10;; waitMs = Math.min(POLL_GROWTH * waitMs, LONGEST_POLL_MS)){
        const task = await client.getTask({
          task_id
        }, signal);
        if (task.status === "success" || task.status === "failed") return task;
        await pause(waitMs);
      }
    }
  };
  return client;
}
async function dataOf(response) {
  if (response.status === 204) return null;
  const body = await response.json().catch((error)=>{
    if (!(error instanceof SyntaxError)) throw error;
    throw new EverkeepError("EXTERNAL_SERVICE_UNAVAILABLE", notEverkeep(response.url, response.status));
  });
  if (!("request_id" in body && "data" in body)) return body;
  return response.status === 202 ? {
    task_id: body.request_id,
    ...body.data
  } : body.data;
}
