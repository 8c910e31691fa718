import { EverkeepError } from "../../support/errors.ts";
import type { Settings } from "../../support/settings/schema.ts";

export function isLoopback(hostname: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|\[?::1\]?)$/i.test(hostname);
}

/** A foreign `Host` is how a web page reaches loopback by DNS rebinding. */
export function checkHost(host: string, { allowed_hosts }: Settings["api"]): void {
  const hostname = host.replace(/:\d+$/, "").toLowerCase();
  if (
    isLoopback(hostname) ||
    allowed_hosts.some((allowed) => [hostname, host.toLowerCase(), "*"].includes(allowed.toLowerCase()))
  ) return;
  throw new EverkeepError("FORBIDDEN", "This Host is not served; list it in [api] allowed_hosts");
}

/** Our own pages may call us, and so may listed origins. Another port on loopback is another site. */
export function checkOrigin(origin: string, host: string, { allowed_origins }: Settings["api"]): void {
  const isListed = allowed_origins.some((allowed) => allowed === "*" || allowed.replace(/\/$/, "") === origin);
  if (isListed || origin === `http://${host}` || origin === `https://${host}`) return;
  throw new EverkeepError("FORBIDDEN", "This Origin is not served; list it in [api] allowed_origins");
}

export function preflight({ headers }: Request): Response {
  return new Response(null, {
    status: 204,
    headers: {
      "access-control-allow-methods": "GET, POST, PUT, PATCH, DELETE",
      "access-control-allow-headers": headers.get("access-control-request-headers") ?? "",
    },
  });
}

export function sharedWith(origin: string, response: Response): Response {
  response.headers.set("access-control-allow-origin", origin);
  response.headers.set("access-control-expose-headers", "x-request-id, retry-after, mcp-session-id");
  response.headers.append("vary", "origin");
  return response;
}
