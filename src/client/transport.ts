import { EverkeepError } from "../support/errors.ts";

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

export function sender({ baseUrl = "http://127.0.0.1:8000", apiKey, retries = 3, fetch: send }: ClientOptions): Send {
  const base = baseUrl.replace(/\/+$/, "");
  if (!/^https?:\/\/[^/]/i.test(base)) {
    throw new EverkeepError("CONFIGURATION_ERROR", `The server's URL must start with http:// or https://: ${baseUrl}`);
  }
  return async (path, init) => {
    for (let attempt = 0;; attempt++) {
      const request = new Request(base + path, init);
      if (apiKey) request.headers.set("authorization", `Bearer ${apiKey}`);
      const response = await (send ?? reach)(request);
      if (response.ok) return response;
      const error = await errorIn(response, base);
      if (response.status !== 429 || attempt >= retries || init?.body instanceof ReadableStream) throw error;
      await pause(error.retryAfterMs ?? 1000);
    }
  };
}

/** Spreads an operation's input over path, query and body. A `Blob` among the values makes the body a form. */
export function requestFor(route: string, input: object): RequestInit & { path: string } {
  const [method, pattern] = route.split(" ");
  const fields = new Map(Object.entries(input).filter(([, value]) => value !== undefined));
  const path = pattern.replace(/\{(\w+)\}/g, (_, name) => {
    const value = fields.get(name);
    fields.delete(name);
    return encodeURIComponent(value);
  });
  const given = [...fields].filter(([, value]) => value !== null);
  if (method === "GET" || method === "DELETE") {
    return { method, path: given.length > 0 ? `${path}?${new URLSearchParams(repeated(given))}` : path };
  }
  if (given.some(([, value]) => value instanceof Blob)) {
    const body = new FormData();
    for (const [name, value] of given) body.append(name, value);
    return { method, path, body };
  }
  return {
    method,
    path,
    headers: { "content-type": "application/json" },
    body: JSON.stringify(Object.fromEntries(fields)),
  };
}

/** In a query string, a list repeats its key. */
function repeated(fields: [string, unknown][]): string[][] {
  return fields.flatMap(([name, value]) => [value].flat().map((item) => [name, String(item)]));
}

export function pause(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

async function reach(request: Request): Promise<Response> {
  try {
    return await fetch(request);
  } catch (cause) {
    if (request.signal.aborted) throw cause;
    const message = `No server answers at ${new URL(request.url).origin}; start one with \`everkeep server start\``;
    throw new EverkeepError("EXTERNAL_SERVICE_UNAVAILABLE", message, { cause });
  }
}

export function notEverkeep(url: string, status: number): string {
  return `${url} answered ${status}, and not as Everkeep would; check the URL`;
}

async function errorIn(response: Response, base: string): Promise<EverkeepError> {
  const error = (await response.json().catch(() => null))?.error;
  const seconds = Number(response.headers.get("retry-after"));
  return new EverkeepError(
    error?.code ?? "EXTERNAL_SERVICE_UNAVAILABLE",
    error?.message ?? notEverkeep(base, response.status),
    { retryAfterMs: seconds > 0 ? 1000 * seconds : undefined },
  );
}
