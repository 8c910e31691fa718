// What a request passes on its way to its route, in order.

import { Hono } from "hono";
import { STRANGER, UNLIMITED } from "../../memory/grant.ts";
import { authorize } from "../../operations/access/gate.ts";
import { metrics } from "../../operations/monitoring/metrics.ts";
import { EverkeepError } from "../../support/errors.ts";
import { addProxyRoutes } from "../proxy/mod.ts";
import { parseJson } from "./body.ts";
import { addConsoleRoutes } from "./console_routes.ts";
import { checkHost, guardOrigin } from "./origin_guard.ts";
import { errorResponse, jsonResponse } from "./responses.ts";
import { answer, type Route, type Routing } from "./route.ts";
import { ROUTES } from "./routes.ts";

/** MCP's tools make their own requests, to `handler`. */
export function createRouter(handler: (request: Request) => Promise<Response>): Hono<Routing> {
  const app = new Hono<Routing>({ getPath: pathOf });
  const isOpen = ({ access, withoutAccess }: Route): boolean => access === "public" || withoutAccess !== undefined;

  app.use((context, next) => {
    const { env, req } = context;
    const { keyring, settings } = env.services;
    const needsKey = keyring.required;
    if (!needsKey) checkHost(req.raw, settings.api);
    return guardOrigin(context, () => {
      env.grant = needsKey ? keyring.grantOf(authorizationOf(req.raw)) : UNLIMITED;
      return next();
    });
  });
  addRoutes(app, Object.values(ROUTES).filter(isOpen));
  addConsoleRoutes(app);

  // A caller without a key gets no further, so that a route cannot be left open by forgetting a check.
  app.use(({ env }, next) => {
    if (env.grant !== STRANGER) return next();
    throw new EverkeepError("UNAUTHORIZED", "Send a valid key as `Authorization: Bearer <key>`");
  });
  addRoutes(app, Object.values(ROUTES).filter((route) => !isOpen(route)));
  addProxyRoutes(app);
  let document: object | undefined;
  app.get("/openapi.json", async ({ env }) => {
    document ??= (await import("./openapi.ts")).openApiDocument(ROUTES);
    return jsonResponse(env, document);
  });
  app.post("/mcp", async ({ env, req }) => {
    const body = parseJson(await env.body.bytes(env.services.settings.api.max_body_bytes));
    return (await import("../mcp/http.ts")).answerMcp(req.raw, body, env.grant, handler);
  });
  app.get("/metrics", async ({ env }) => {
    authorize(env.grant, "read", {});
    const headers = { "content-type": "text/plain; version=0.0.4; charset=utf-8", "x-request-id": env.requestId };
    return new Response(await metrics(env.services), { headers });
  });

  const templateOf = templateFinder(app.routes);
  app.notFound(({ env, req }) =>
    templateOf(req.path)
      ? errorResponse(env, req.path, new EverkeepError("BAD_REQUEST", `This path does not take ${req.method}`), 405)
      : errorResponse(env, req.path, new EverkeepError("NOT_FOUND", "There is no such path; /openapi.json lists them"))
  );
  return app.onError((error, { env, req }) => errorResponse(env, req.path, error));
}

/** Those under `/api/v2` are also under `/api/v1`. */
function addRoutes(app: Hono<Routing>, routes: Route[]): void {
  for (const route of routes) {
    const path = route.path.replace(/\{(\w+)\}/g, ":$1");
    app.on(route.method, [...new Set([path, path.replace("/v2/", "/v1/")])], ({ req, env }) => answer(route, req, env));
  }
}

/** Anthropic's clients send their key in a header of their own. */
function authorizationOf({ headers }: Request): string {
  return headers.get("authorization") ?? `Bearer ${headers.get("x-api-key") ?? ""}`;
}

/** A client whose base URL ends in a slash sends two. */
export function pathOf({ url }: Request): string {
  return /^[^/]*\/\/[^/]*\/*(\/[^?#]*)/.exec(url)?.[1] ?? "/";
}

/** Finds the route that a path belongs to, whatever the method, as `/api/v2/tasks/{task_id}`. */
export function templateFinder(routes: { method: string; path: string }[]): (path: string) => string | undefined {
  const routerPaths = routes.filter(({ method }) => method !== "ALL").map(({ path }) => path);
  const fixed = new Set(routerPaths.filter((path) => !/[:*]/.test(path)));
  const patterns = [...new Set(routerPaths).difference(fixed)].map((path) => ({
    template: path.replace(/:(\w+)/g, "{$1}"),
    pattern: new RegExp(`^${path.replace(/:\w+/g, "[^/]+").replaceAll("*", ".*")}$`),
  }));
  return (path) => fixed.has(path) ? path : patterns.find(({ pattern }) => pattern.test(path))?.template;
}
