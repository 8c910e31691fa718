import { type ClientOptions, type Input } from "./mod.js";
/** Whose memory it is. A call can override any of these in `providerOptions.everkeep`. */
export interface Conversation {
    userId?: string;
    /** Default: the user's default session. */
    sessionId?: string;
    /** The sender of the model's messages. */
    agentId?: string;
    appId?: string;
    projectId?: string;
    metadata?: Input<"add">["metadata"];
    /** The budget for recalled context. Default: 1000. */
    maxTokens?: number;
}
export interface MemoryOptions extends Conversation, ClientOptions {
    /** Memory never fails a call: its errors come here. Default: `console.warn`. */
    onError?(error: unknown): void;
}
interface Part {
    type: string;
    id?: string;
    text?: string;
    delta?: string;
    data?: unknown;
}
type Prompt = {
    role: "system" | "user" | "assistant" | "tool";
    content: string | Part[];
}[];
interface Params {
    prompt: Prompt;
    providerOptions?: Record<string, object>;
}
export interface Middleware {
    specificationVersion: "v3";
    transformParams<Given extends Params>(call: {
        params: Given;
    }): Promise<Given>;
    wrapGenerate<Result extends {
        content: Part[];
    }>(call: {
        params: Params;
        doGenerate(): PromiseLike<Result>;
    }): Promise<Result>;
    wrapStream<Result extends {
        stream: ReadableStream<Part>;
    }>(call: {
        params: Params;
        doStream(): PromiseLike<Result>;
    }): Promise<Result>;
}
/** For `wrapLanguageModel({ model, middleware: memory({ userId }) })`. */
export declare function memory(options?: MemoryOptions): Middleware;
export {};
