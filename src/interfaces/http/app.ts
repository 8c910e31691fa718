import { STRANGER, UNLIMITED } from "../../memory/grant.ts";
import type { Services } from "../../operations/services.ts";
import { randomHex } from "../../support/hash.ts";
import { noteRequest } from "../../support/pacing.ts";
import { conventionsOf } from "../dialects/cloud_sdk.ts";
import { RequestBody } from "./body.ts";
import { isConsoles } from "./console_routes.ts";
import { InFlight, type Place } from "./in_flight.ts";
import { checkHost, checkOrigin, preflight, sharedWith } from "./origin_guard.ts";
import { errorResponse } from "./responses.ts";
import type { HttpCall } from "./route.ts";
import { createRouter, createRouterForStrangers, pathOf, templateFinder } from "./router.ts";
import { ROUTES } from "./routes.ts";

export type Handler = (request: Request, info?: Deno.ServeHandlerInfo) => Promise<Response>;

type Arrival = Omit<HttpCall, "body">;

/** Monitors ask these every few seconds, which would drown the real traffic. */
const UNOBSERVED = new Set(["/health", "/ready", "/metrics"]);
const READS = new Set(
  Object.values(ROUTES).filter(({ access }) => access === "read").map(({ method, path }) => `${method} ${path}`),
);
const METHODS = new Set(["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]);

/** What every request goes through before its route: telemetry, the Host and Origin checks, and its key. */
export function createHandler(services: Services): Handler {
  const { clock, keyring, settings, telemetry } = services;
  const app = createRouter((request) => handler(request));
  const lobby = createRouterForStrangers();
  const templateOf = templateFinder(app.routes);
  const inFlight = new InFlight();

  function dispatch(request: Request, call: Arrival, needsKey: boolean, place?: Place): Response | Promise<Response> {
    const grant = needsKey ? keyring.grantOf(authorizationOf(request)) : UNLIMITED;
    const body = new RequestBody(request, clock, place);
    return (grant === STRANGER ? lobby : app).fetch(request, { ...call, grant, body });
  }

  async function respond(request: Request, call: Arrival, place?: Place): Promise<Response> {
    const { headers } = request;
    const host = headers.get("host") ?? new URL(request.url).host;
    const origin = headers.get("origin");
    try {
      const needsKey = keyring.required;
      if (!needsKey) checkHost(host, settings.api);
      if (origin === null) return await dispatch(request, call, needsKey, place);
      checkOrigin(origin, host, settings.api);
      return sharedWith(
        origin,
        request.method === "OPTIONS" ? preflight(request) : await dispatch(request, call, needsKey, place),
      );
    } catch (error) {
      return errorResponse(call, pathOf(request), error);
    }
  }

  async function respondIfRoom(request: Request, call: Arrival): Promise<Response> {
    try {
      using place = inFlight.enter();
      return await respond(request, call, place);
    } catch (refusal) {
      await new RequestBody(request, clock).discard();
      return errorResponse(call, pathOf(request), refusal);
    }
  }

  const handler: Handler = (request, info) => {
    const { headers } = request;
    const requestId = randomHex();
    const call: Arrival = {
      services,
      requestId,
      conventions: conventionsOf(headers),
      grant: STRANGER,
      origin: () => originOf(request),
      peerPort: () => info?.remoteAddr.transport === "tcp" ? info.remoteAddr.port : undefined,
    };
    const path = templateOf(pathOf(request)) ?? "{unmatched}";
    if (UNOBSERVED.has(path)) return respond(request, call);
    noteRequest();
    const method = METHODS.has(request.method) ? request.method : "OTHER";
    const from = !isConsoles(pathOf(request), headers) ? "app" : isRead(method, path) ? "console view" : "console edit";
    return telemetry.request({ requestId, method, path, headers, from }, () => respondIfRoom(request, call));
  };
  return handler;
}

function isRead(method: string, path: string): boolean {
  return method === "GET" ||
    READS.has(`${method} ${path}`);
}

/** Anthropic's clients send their key in a header of their own. */
function authorizationOf({ headers }: Request): string {
  return headers.get("authorization") ?? `Bearer ${headers.get("x-api-key") ?? ""}`;
}

/** A proxy that ends TLS says so in a header. */
function originOf({ url, headers }: Request): string {
  const isSecure = headers.get("x-forwarded-proto") === "https" || url.startsWith("https:");
  return `${isSecure ? "https" : "http"}://${headers.get("host") ?? new URL(url).host}`;
}
