import { STRANGER } from "../../memory/grant.ts";
import type { Services } from "../../operations/services.ts";
import { randomHex } from "../../support/hash.ts";
import { noteRequest } from "../../support/pacing.ts";
import { conventionsOf } from "../dialects/cloud_sdk.ts";
import { RequestBody } from "./body.ts";
import { isConsoles } from "./console_routes.ts";
import { InFlight } from "./in_flight.ts";
import { hostOf } from "./origin_guard.ts";
import { errorResponse } from "./responses.ts";
import type { HttpCall } from "./route.ts";
import { createRouter, pathOf, templateFinder } from "./router.ts";
import { ROUTES } from "./routes.ts";

export type Handler = (request: Request, info?: Deno.ServeHandlerInfo) => Promise<Response>;

/** Monitors ask these every few seconds, which would drown the real traffic. */
const UNOBSERVED = new Set(["/health", "/ready", "/metrics"]);
const READS = new Set(
  Object.values(ROUTES).filter(({ access }) => access === "read").map(({ method, path }) => `${method} ${path}`),
);
const METHODS = new Set(["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]);

/** Observes each request, and hands it to the router if there is room for it. */
export function createHandler(services: Services): Handler {
  const { clock, telemetry } = services;
  const app = createRouter((request) => handler(request));
  const templateOf = templateFinder(app.routes);
  const inFlight = new InFlight();

  async function respondIfRoom(request: Request, call: HttpCall): Promise<Response> {
    try {
      using place = inFlight.enter();
      call.body = new RequestBody(request, clock, place);
      return await app.fetch(request, call);
    } catch (refusal) {
      await call.body.discard();
      return errorResponse(call, pathOf(request), refusal);
    }
  }

  const handler: Handler = (request, info) => {
    const { headers } = request;
    const requestId = randomHex();
    const call: HttpCall = {
      services,
      requestId,
      conventions: conventionsOf(headers),
      grant: STRANGER,
      body: new RequestBody(request, clock),
      origin: () => originOf(request),
      peerPort: () => info?.remoteAddr.transport === "tcp" ? info.remoteAddr.port : undefined,
    };
    const asked = pathOf(request);
    const path = templateOf(asked) ?? "{unmatched}";
    if (UNOBSERVED.has(path)) return Promise.resolve(app.fetch(request, call));
    noteRequest();
    const method = METHODS.has(request.method) ? request.method : "OTHER";
    const from = !isConsoles(asked, headers) ? "app" : isRead(method, path) ? "console view" : "console edit";
    return telemetry.request({ requestId, method, path, headers, from }, () => respondIfRoom(request, call));
  };
  return handler;
}

function isRead(method: string, path: string): boolean {
  return method === "GET" || READS.has(`${method} ${path}`);
}

/** A proxy that ends TLS says so in a header. */
function originOf(request: Request): string {
  const isSecure = request.headers.get("x-forwarded-proto") === "https" || request.url.startsWith("https:");
  return `${isSecure ? "https" : "http"}://${hostOf(request)}`;
}
