import { type Context, Hono } from "hono";
import { OPERATIONS } from "../operations/mod.ts";
import type { AnyOperation, Call } from "../operations/operation.ts";
import type { Services } from "../services.ts";
import { EverkeepError } from "../support/errors.ts";
import { randomHex } from "../support/hash.ts";
import { parseJson, readBody } from "./body.ts";
import { openApiDocument, takesBody } from "./openapi.ts";
import { checkHost, checkOrigin } from "./origin_guard.ts";
import { errorResponse, jsonResponse } from "./responses.ts";
import { validate } from "./validation.ts";

type Routing = { Bindings: Call };
export type Handler = (request: Request) => Promise<Response>;

const PREFIXES = ["/api/v2", "/api/v1"];

export function createHandler(services: Services): Handler {
  const app = routes();
  return async (request) => {
    const { headers } = request;
    const call: Call = { services, requestId: randomHex(), userAgent: headers.get("user-agent") ?? "" };
    const host = headers.get("host") ?? new URL(request.url).host;
    const origin = headers.get("origin");
    try {
      checkHost(host, services.settings.api);
      if (origin === null) return await app.fetch(request, call);
      checkOrigin(origin, host, services.settings.api);
    } catch (error) {
      return errorResponse(call, pathOf(request), error);
    }
    return sharedWith(origin, request.method === "OPTIONS" ? preflight(request) : await app.fetch(request, call));
  };
}

function routes(): Hono<Routing> {
  const app = new Hono<Routing>({ getPath: pathOf });
  const paths = new Set<string>();
  for (const operation of Object.values<AnyOperation>(OPERATIONS)) {
    for (const prefix of operation.unprefixed ? [""] : PREFIXES) {
      const path = prefix + operation.path.replace(/\{(\w+)\}/g, ":$1");
      app.on(operation.method, path, (context) => perform(operation, context));
      paths.add(path);
    }
  }
  let document: object | undefined;
  app.get("/openapi.json", ({ env }) => jsonResponse(env, document ??= openApiDocument(OPERATIONS)));

  const known = [...paths].map((path) => new RegExp(`^${path.replace(/:\w+/g, "[^/]+")}$`));
  app.notFound(({ env, req }) =>
    known.some((pattern) => pattern.test(req.path))
      ? errorResponse(env, req.path, new EverkeepError("BAD_REQUEST", `This path does not take ${req.method}`), 405)
      : errorResponse(env, req.path, new EverkeepError("NOT_FOUND", "There is no such path; /openapi.json lists them"))
  );
  app.onError((error, { env, req }) => errorResponse(env, req.path, error));
  return app;
}

async function perform(operation: AnyOperation, { env: call, req }: Context<Routing>): Promise<Response> {
  const inPath = operation.path.includes("{") ? req.param() : null;
  const given = takesBody(operation)
    ? parseJson(await readBody(req.raw, call.services.settings.api.max_body_bytes))
    : req.query();
  const input = validate(
    operation.input,
    inPath ? { ...given as object, ...inPath } : given,
    takesBody(operation) ? [] : ["query"],
  );
  operation.reach(input);
  const output = await operation.run(input, call);
  const status = Object.entries(operation.statuses ?? {}).find(([, applies]) => applies(output))?.[0] ?? 200;
  return jsonResponse(call, operation.bare ? output : { request_id: call.requestId, data: output }, Number(status));
}

/** A client whose base URL ends in a slash sends two. */
function pathOf({ url }: Request): string {
  return /^[^/]*\/\/[^/]*\/*(\/[^?#]*)/.exec(url)?.[1] ?? "/";
}

function preflight({ headers }: Request): Response {
  return new Response(null, {
    status: 204,
    headers: {
      "access-control-allow-methods": "GET, POST, PUT, PATCH, DELETE",
      "access-control-allow-headers": headers.get("access-control-request-headers") ?? "",
    },
  });
}

function sharedWith(origin: string, response: Response): Response {
  response.headers.set("access-control-allow-origin", origin);
  response.headers.set("access-control-expose-headers", "x-request-id, retry-after");
  response.headers.append("vary", "origin");
  return response;
}
