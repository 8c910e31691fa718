import { Hono } from "hono";
import { authorize } from "../../operations/access/gate.ts";
import { metrics } from "../../operations/monitoring/metrics.ts";
import { EverkeepError } from "../../support/errors.ts";
import { addProxyRoutes } from "../proxy/mod.ts";
import { parseJson } from "./body.ts";
import { addConsoleRoutes } from "./console_routes.ts";
import { openApiDocument } from "./openapi.ts";
import { errorResponse, jsonResponse } from "./responses.ts";
import { answer, type HttpCall, type Route } from "./route.ts";
import { ROUTES } from "./routes.ts";

type Routing = { Bindings: HttpCall };

export function createRouter(handler: (request: Request) => Promise<Response>): Hono<Routing> {
  const app = routerOf(Object.values(ROUTES));
  let document: object | undefined;
  app.get("/openapi.json", ({ env }) => jsonResponse(env, document ??= openApiDocument(ROUTES)));
  app.post("/mcp", async ({ env, req }) => {
    const body = parseJson(await env.body.bytes(env.services.settings.api.max_body_bytes));
    return (await import("../mcp/http.ts")).answerMcp(req.raw, body, env.grant, handler);
  });
  app.get("/metrics", async ({ env }) => {
    authorize(env.grant, "read", {});
    const headers = { "content-type": "text/plain; version=0.0.4; charset=utf-8", "x-request-id": env.requestId };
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
export function createRouterForStrangers(): Hono<Routing> {
  const app = routerOf(
    Object.values(ROUTES).filter(({ access, withoutAccess }) => access === "public" || withoutAccess),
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

function routerOf(routes: Route[]): Hono<Routing> {
  const app = new Hono<Routing>({ getPath: pathOf });
  for (const route of routes) {
    const path = route.path.replace(/\{(\w+)\}/g, ":$1");
    app.on(route.method, [...new Set([path, path.replace("/v2/", "/v1/")])], ({ req, env }) => answer(route, req, env));
  }
  app.onError((error, { env, req }) => errorResponse(env, req.path, error));
  return app;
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
