import {
  createMcpHandler,
  isLegacyRequest,
  type McpServer,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import { assistantOf, DEFAULT_USER } from "../../client/identity.ts";
import { createClient } from "../../client/mod.ts";
import type { Grant } from "../../memory/grant.ts";
import { randomHex } from "../../support/hash.ts";
import { createMcpServer } from "./server.ts";
import type { Identity } from "./tool.ts";

const SESSION_HEADER = "mcp-session-id";

/**
 * Answers one POST to `/mcp`. Nothing is kept between requests, so any node can take the next. Up to revision 2025-11-25 a
 * connection's id is given out once and comes back in a header; later revisions have no connections. Tools call `handler` with the request's own key.
 */
export async function answerMcp(
  request: Request,
  parsedBody: unknown,
  grant: Grant,
  handler: (request: Request) => Promise<Response>,
): Promise<Response> {
  const { headers } = request;
  const connectionId = headers.get(SESSION_HEADER) ?? randomHex();
  const apiKey = headers.get("authorization")?.replace(/^Bearer +/i, "");
  const client = createClient({ apiKey, fetch: handler, retries: 0 });
  const createServer = (): McpServer => createMcpServer({ client, ...identityOf(headers, grant, connectionId) });
  if (!await isLegacyRequest(request, parsedBody)) {
    return await createMcpHandler(createServer, { legacy: "reject" }).fetch(request, { parsedBody });
  }
  // The SDK's own fallback would answer with an event stream.
  const server = createServer();
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
  await server.connect(transport);
  try {
    const response = await transport.handleRequest(request, { parsedBody });
    response.headers.set(SESSION_HEADER, connectionId);
    return response;
  } finally {
    await server.close();
  }
}

/** What the headers leave open, a limited key settles. */
function identityOf(headers: Headers, { scope, owner }: Grant, connectionId: string): Identity {
  const given = (name: string): string | null => headers.get(`x-everos-${name}-id`) || null;
  const userId = given("user") ?? (owner?.track === "user" ? owner.id : DEFAULT_USER);
  return {
    scope: {
      app_id: given("app") ?? scope?.appId ?? "default",
      project_id: given("project") ?? scope?.projectId ?? "default",
    },
    userId,
    assistantId: given("assistant-sender") ?? (owner?.track === "agent" ? owner.id : assistantOf(userId)),
    sessionId: given("session") ?? `mcp-${connectionId}`,
    keepsSession: given("session") !== null || headers.has(SESSION_HEADER),
  };
}
