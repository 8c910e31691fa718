import type { Context, Next } from "hono";
import { cors } from "hono/cors";
import { EverkeepError } from "../../support/errors.ts";
import type { Settings } from "../../support/settings/schema.ts";
import type { Routing } from "./route.ts";

const share = cors({
  origin: (origin) => origin,
  allowMethods: ["GET", "POST", "PUT", "PATCH", "DELETE"],
  exposeHeaders: ["x-request-id", "retry-after", "mcp-session-id"],
});

export function hostOf({ headers, url }: Request): string {
  return headers.get("host") ?? new URL(url).host;
}

export function isLoopback(hostname: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|\[?::1\]?)$/i.test(hostname);
}

/** A foreign `Host` is how a web page reaches loopback by DNS rebinding. */
export function checkHost(request: Request, { allowed_hosts }: Settings["api"]): void {
  const host = hostOf(request).toLowerCase();
  const hostname = host.replace(/:\d+$/, "");
  if (
    isLoopback(hostname) ||
    allowed_hosts.some((allowed) => [hostname, host, "*"].includes(allowed.toLowerCase()))
  ) return;
  throw new EverkeepError("FORBIDDEN", "This Host is not served; list it in [api] allowed_hosts");
}

/** Our own pages may call us, and so may listed origins. Another port on loopback is another site. */
export function guardOrigin(context: Context<Routing>, next: Next): Promise<Response | void> {
  const { req: { raw: request }, env: { services: { settings } } } = context;
  const origin = request.headers.get("origin");
  if (origin === null) return next();
  const host = hostOf(request);
  const isListed = settings.api.allowed_origins.some((allowed) =>
    allowed === "*" || allowed.replace(/\/$/, "") === origin
  );
  if (isListed || origin === `http://${host}` || origin === `https://${host}`) return share(context, next);
  throw new EverkeepError("FORBIDDEN", "This Origin is not served; list it in [api] allowed_origins");
}
