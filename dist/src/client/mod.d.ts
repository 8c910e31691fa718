import { EverkeepError } from "../support/errors.js";
import { type Api } from "./api.js";
import { type ClientOptions, type Send } from "./transport.js";
export { type Api, type ClientOptions, EverkeepError };
export type Input<Name extends keyof Api> = Api[Name]["input"];
/** A queued answer also names the task that follows it. */
export type Output<Name extends keyof Api> = WithTask<Api[Name]["output"]>;
type WithTask<Data> = Data extends {
    status: "queued";
} ? Data & {
    task_id: string;
} : Data;
type Method<Name extends keyof Api> = Record<string, never> extends Input<Name> ? (input?: Input<Name>, signal?: AbortSignal) => Promise<Output<Name>> : (input: Input<Name>, signal?: AbortSignal) => Promise<Output<Name>>;
/** One method for each of the server's operations. A failure is an `EverkeepError` with the server's code. */
export type Client = {
    [Name in keyof Api]: Method<Name>;
} & {
    /** Resolves once the task has succeeded or failed. */
    waitForTask(taskId: string, signal?: AbortSignal): Promise<Output<"getTask">>;
    /** For bodies and answers that are not JSON. */
    request: Send;
};
export declare function createClient(options?: ClientOptions): Client;
