// A client for any runtime that has `fetch`.

import { EverkeepError } from "../support/errors.ts";
import { type Api, ROUTES } from "./api.ts";
import { type ClientOptions, notEverkeep, pause, requestFor, type Send, sender } from "./transport.ts";

export { type Api, type ClientOptions, EverkeepError };

export type Input<Name extends keyof Api> = Api[Name]["input"];

/** A queued answer also names the task that follows it. */
export type Output<Name extends keyof Api> = WithTask<Api[Name]["output"]>;

type WithTask<Data> = Data extends { status: "queued" } ? Data & { task_id: string } : Data;

type Method<Name extends keyof Api> = Record<string, never> extends Input<Name>
  ? (input?: Input<Name>, signal?: AbortSignal) => Promise<Output<Name>>
  : (input: Input<Name>, signal?: AbortSignal) => Promise<Output<Name>>;

/** One method for each of the server's operations. A failure is an `EverkeepError` with the server's code. */
export type Client = { [Name in keyof Api]: Method<Name> } & {
  /** Resolves once the task has succeeded or failed. */
  waitForTask(taskId: string, signal?: AbortSignal): Promise<Output<"getTask">>;
  /** For bodies and answers that are not JSON. */
  request: Send;
};

/** A wait then outlasts its task by a third at most. */
const POLL_GROWTH = 1.3;
const LONGEST_POLL_MS = 1000;

export function createClient(options: ClientOptions = {}): Client {
  const request = sender(options);
  const methods = Object.entries(ROUTES).map(([name, route]) => [
    name,
    async (input: object = {}, signal?: AbortSignal): Promise<unknown> => {
      const { path, ...init } = requestFor(route, input);
      return await dataOf(await request(path, { ...init, signal }));
    },
  ]);
  const client: Client = {
    ...Object.fromEntries(methods),
    request,
    async waitForTask(task_id: string, signal?: AbortSignal): Promise<Output<"getTask">> {
      for (let waitMs = 10;; waitMs = Math.min(POLL_GROWTH * waitMs, LONGEST_POLL_MS)) {
        const task = await client.getTask({ task_id }, signal);
        if (task.status === "success" || task.status === "failed") return task;
        await pause(waitMs);
      }
    },
  };
  return client;
}

async function dataOf(response: Response): Promise<unknown> {
  if (response.status === 204) return null;
  const body = await response.json().catch((error) => {
    if (!(error instanceof SyntaxError)) throw error;
    throw new EverkeepError("EXTERNAL_SERVICE_UNAVAILABLE", notEverkeep(response.url, response.status));
  });
  if (!("request_id" in body && "data" in body)) return body;
  return response.status === 202 ? { task_id: body.request_id, ...body.data } : body.data;
}
