import { type Context, Hono } from "hono";
import { isUnconfined } from "../../memory/grant.ts";
import { authorize, perform } from "../../operations/access/gate.ts";
import { OPERATIONS } from "../../operations/mod.ts";
import { metrics, METRICS_CONTENT_TYPE } from "../../operations/monitoring/metrics.ts";
import type { AnyOperation } from "../../operations/operation.ts";
import { EverkeepError } from "../../support/errors.ts";
import { addProxyRoutes } from "../proxy/mod.ts";
import { parseJson } from "./body.ts";
import { addConsoleRoutes } from "./console_routes.ts";
import { type HttpCall, inputOf } from "./input.ts";
import { openApiDocument } from "./openapi.ts";
import { errorResponse, jsonResponse } from "./responses.ts";

type Routing = { Bindings: HttpCall };

const PREFIXES = ["/api/v2", "/api/v1"];

export function routes(handler: (request: Request) => Promise<Response>): Hono<Routing> {
  const app = routerOf(Object.values(OPERATIONS));
  let document: object | undefined;
  app.get("/openapi.json", ({ env }) => jsonResponse(env, document ??= openApiDocument(OPERATIONS)));
  app.post("/mcp", async ({ env, req }) => {
    const body = parseJson(await env.body.bytes(env.services.settings.api.max_body_bytes));
    return (await import("../mcp/http.ts")).answerMcp(req.raw, body, env.grant, handler);
  });
  app.get("/metrics", async ({ env }) => {
    authorize(env.grant, "read", {});
    const headers = { "content-type": METRICS_CONTENT_TYPE, "x-request-id": env.requestId };
    return new Response(await metrics(env.services), { headers });
  });

  addProxyRoutes(app);
  addConsoleRoutes(app, 200);

  const templateOf = templateFinder(app.routes);
  app.notFound(({ env, req }) =>
    templateOf(req.path)
      ? errorResponse(env, req.path, new EverkeepError("BAD_REQUEST", `This path does not take ${req.method}`), 405)
      : errorResponse(env, req.path, new EverkeepError("NOT_FOUND", "There is no such path; /openapi.json lists them"))
  );
  return app;
}

/** Callers without a key get a router of their own, so that a route cannot be left open by forgetting a check. */
export function routesForStrangers(): Hono<Routing> {
  const app = routerOf(
    Object.values<AnyOperation>(OPERATIONS).filter(({ access, withoutAccess }) => access === "public" || withoutAccess),
  );
  addConsoleRoutes(app, 401);
  app.notFound(({ env, req }) => {
    const response = errorResponse(
      env,
      req.path,
      new EverkeepError("UNAUTHORIZED", "Send a valid key as `Authorization: Bearer <key>`"),
    );
    response.headers.set("www-authenticate", "Bearer");
    return response;
  });
  return app;
}

function routerOf(operations: AnyOperation[]): Hono<Routing> {
  const app = new Hono<Routing>({ getPath: pathOf });
  for (const operation of operations) {
    for (const prefix of operation.unprefixed ? [""] : PREFIXES) {
      app.on(
        operation.method,
        prefix + operation.path.replace(/\{(\w+)\}/g, ":$1"),
        (context) => answer(operation, context),
      );
    }
  }
  app.onError((error, { env, req }) => errorResponse(env, req.path, error));
  return app;
}

async function answer(operation: AnyOperation, { env: call, req }: Context<Routing>): Promise<Response> {
  if (operation.withoutAccess && !isUnconfined(call.grant)) return jsonResponse(call, operation.withoutAccess);
  let input: unknown;
  try {
    input = await inputOf(operation, req, call);
  } catch (error) {
    if (operation.invalid && error instanceof EverkeepError) return jsonResponse(call, operation.invalid(error, call));
    throw error;
  }
  const output = await perform(operation, input, call);
  const status = Object.entries(operation.statuses ?? {}).find(([, applies]) => applies(output))?.[0] ??
    operation.status ?? 200;
  return jsonResponse(call, operation.bare ? output : { request_id: call.requestId, data: output }, Number(status));
}

/** A client whose base URL ends in a slash sends two. */
export function pathOf({ url }: Request): string {
  return /^[^/]*\/\/[^/]*\/*(\/[^?#]*)/.exec(url)?.[1] ?? "/";
}

/** Finds the route that a path belongs to, whatever the method, as `/api/v2/tasks/{task_id}`. */
export function templateFinder(routes: { path: string }[]): (path: string) => string | undefined {
  const routerPaths = routes.map(({ path }) => path);
  const fixed = new Set(routerPaths.filter((path) => !/[:*]/.test(path)));
  const patterns = [...new Set(routerPaths).difference(fixed)].map((path) => ({
    template: path.replace(/:(\w+)/g, "{$1}"),
    pattern: new RegExp(`^${path.replace(/:\w+/g, "[^/]+").replaceAll("*", ".*")}$`),
  }));
  return (path) => fixed.has(path) ? path : patterns.find(({ pattern }) => pattern.test(path))?.template;
}
