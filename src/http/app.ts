import { type Context, Hono } from "hono";
import { authorize } from "../access/gate.ts";
import { isUnconfined, STRANGER, UNLIMITED } from "../access/grant.ts";
import { metrics, METRICS_CONTENT_TYPE } from "../operations/metrics.ts";
import { OPERATIONS } from "../operations/mod.ts";
import type { AnyOperation, Call } from "../operations/operation.ts";
import type { Services } from "../services.ts";
import { EverkeepError } from "../support/errors.ts";
import { randomHex } from "../support/hash.ts";
import { parseJson, readBody } from "./body.ts";
import { addConsoleRoutes } from "./console_routes.ts";
import { InFlight } from "./in_flight.ts";
import { inputOf } from "./input.ts";
import { openApiDocument } from "./openapi.ts";
import { checkHost, checkOrigin } from "./origin_guard.ts";
import { errorResponse, jsonResponse } from "./responses.ts";
import { templateFinder } from "./route_templates.ts";

type Routing = { Bindings: Call };
export type Handler = (request: Request) => Promise<Response>;

const PREFIXES = ["/api/v2", "/api/v1"];
/** Monitors ask these every few seconds, which would drown the real traffic. */
const UNOBSERVED = new Set(["/health", "/ready", "/metrics"]);
const METHODS = new Set(["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]);

export function createHandler(services: Services): Handler {
  const { keyring, settings, telemetry } = services;
  const app = routes((request) => handler(request));
  const lobby = routesForStrangers();
  const templateOf = templateFinder(app.routes);
  const inFlight = new InFlight();

  function dispatch(request: Request, call: Call, needsKey: boolean): Response | Promise<Response> {
    if (!needsKey) return app.fetch(request, { ...call, grant: UNLIMITED });
    const grant = keyring.grantOf(request.headers.get("authorization"));
    return (grant === STRANGER ? lobby : app).fetch(request, { ...call, grant });
  }

  async function respond(request: Request, call: Call): Promise<Response> {
    const { headers } = request;
    const host = headers.get("host") ?? new URL(request.url).host;
    const origin = headers.get("origin");
    try {
      const needsKey = keyring.required;
      if (!needsKey) checkHost(host, settings.api);
      if (origin === null) return await dispatch(request, call, needsKey);
      checkOrigin(origin, host, settings.api);
      return sharedWith(
        origin,
        request.method === "OPTIONS" ? preflight(request) : await dispatch(request, call, needsKey),
      );
    } catch (error) {
      return errorResponse(call, pathOf(request), error);
    }
  }

  async function respondIfRoom(request: Request, call: Call): Promise<Response> {
    try {
      using _place = inFlight.enter(request);
      return await respond(request, call);
    } catch (refusal) {
      // A client that is still sending would see a reset in place of the answer.
      await request.body?.pipeTo(new WritableStream()).catch(() => {});
      return errorResponse(call, pathOf(request), refusal);
    }
  }

  const handler: Handler = (request) => {
    const { headers } = request;
    const requestId = randomHex();
    const call: Call = {
      services,
      requestId,
      userAgent: headers.get("user-agent") ?? "",
      grant: STRANGER,
      origin: () => originOf(request),
    };
    const path = templateOf(pathOf(request)) ?? "{unmatched}";
    if (UNOBSERVED.has(path)) return respond(request, call);
    const method = METHODS.has(request.method) ? request.method : "OTHER";
    return telemetry.request({ requestId, method, path, headers }, () => respondIfRoom(request, call));
  };
  return handler;
}

function routerOf(operations: AnyOperation[]): Hono<Routing> {
  const app = new Hono<Routing>({ getPath: pathOf });
  for (const operation of operations) {
    for (const prefix of operation.unprefixed ? [""] : PREFIXES) {
      app.on(
        operation.method,
        prefix + operation.path.replace(/\{(\w+)\}/g, ":$1"),
        (context) => perform(operation, context),
      );
    }
  }
  app.onError((error, { env, req }) => errorResponse(env, req.path, error));
  return app;
}

/** Callers without a key get a router of their own, so that a route cannot be left open by forgetting a check. */
function routesForStrangers(): Hono<Routing> {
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

function routes(handler: Handler): Hono<Routing> {
  const app = routerOf(Object.values(OPERATIONS));
  let document: object | undefined;
  app.get("/openapi.json", ({ env }) => jsonResponse(env, document ??= openApiDocument(OPERATIONS)));
  app.post("/mcp", async ({ env, req }) => {
    const body = parseJson(await readBody(req.raw, env.services.settings.api.max_body_bytes));
    return (await import("../mcp/http.ts")).answerMcp(req.raw, body, env.grant, handler);
  });
  app.get("/metrics", async ({ env }) => {
    authorize(env.grant, "read", {});
    const headers = { "content-type": METRICS_CONTENT_TYPE, "x-request-id": env.requestId };
    return new Response(await metrics(env.services), { headers });
  });

  addConsoleRoutes(app, 200);

  const templateOf = templateFinder(app.routes);
  app.notFound(({ env, req }) =>
    templateOf(req.path)
      ? errorResponse(env, req.path, new EverkeepError("BAD_REQUEST", `This path does not take ${req.method}`), 405)
      : errorResponse(env, req.path, new EverkeepError("NOT_FOUND", "There is no such path; /openapi.json lists them"))
  );
  return app;
}

async function perform(operation: AnyOperation, { env: call, req }: Context<Routing>): Promise<Response> {
  if (operation.withoutAccess && !isUnconfined(call.grant)) return jsonResponse(call, operation.withoutAccess);
  let input: unknown;
  try {
    input = await inputOf(operation, req, call.services.settings);
  } catch (error) {
    if (operation.invalid && error instanceof EverkeepError) return jsonResponse(call, operation.invalid(error, call));
    throw error;
  }
  authorize(call.grant, operation.access, operation.reach(input));
  const output = await operation.run(input, call);
  const status = Object.entries(operation.statuses ?? {}).find(([, applies]) => applies(output))?.[0] ??
    operation.status ?? 200;
  return jsonResponse(call, operation.bare ? output : { request_id: call.requestId, data: output }, Number(status));
}

/** A client whose base URL ends in a slash sends two. */
function pathOf({ url }: Request): string {
  return /^[^/]*\/\/[^/]*\/*(\/[^?#]*)/.exec(url)?.[1] ?? "/";
}

/** A proxy that ends TLS says so in a header. */
function originOf({ url, headers }: Request): string {
  const isSecure = headers.get("x-forwarded-proto") === "https" || url.startsWith("https:");
  return `${isSecure ? "https" : "http"}://${headers.get("host") ?? new URL(url).host}`;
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
