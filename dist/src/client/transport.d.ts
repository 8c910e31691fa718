export interface ClientOptions {
    /** Default: `http://127.0.0.1:8000`. */
    baseUrl?: string;
    apiKey?: string;
    /** How often to send again after a 429, which stores nothing. Default: 3. */
    retries?: number;
    fetch?: (request: Request) => Promise<Response>;
}
/** Sends one request with the client's key. An answer that is not a success is thrown. */
export type Send = (path: string, init?: RequestInit) => Promise<Response>;
export declare function sender({ baseUrl, apiKey, retries, fetch: send }: ClientOptions): Send;
/** Spreads an operation's input over path, query and body. A `Blob` among the values makes the body a form. */
export declare function requestFor(route: string, input: object): RequestInit & {
    path: string;
};
export declare function pause(ms: number): Promise<void>;
export declare function notEverkeep(url: string, status: number): string;
