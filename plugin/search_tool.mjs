// Serves `evermem_search` over stdio. Claude Code copies this folder and installs nothing, so there is no SDK here;
// `everkeep mcp` has the full set of tools.

import { cwd, stdin } from "node:process";
import { createInterface } from "node:readline";
import { askProject } from "./lib/scope.mjs";
import { asRecalled, explained, oneLine, USER_ID } from "./lib/server.mjs";

/**
 * @typedef {import("./lib/recall.mjs").Episode & { score: number }} Hit
 * @typedef {{ protocolVersion?: string, name?: string, arguments?: object, _meta?: Record<string, unknown> }} Params
 */

const MAX_LIMIT = 20;
const TIMEOUT_MS = 20_000;
/** Each request names this revision itself; the earlier ones are agreed on in `initialize`. */
const STATELESS_REVISION = "2026-07-28";
const HANDSHAKE_REVISIONS = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
const SERVER = { name: "everkeep", version: "1" };
const CAPABILITIES = { tools: {} };
const CACHEABLE = { ttlMs: 3_600_000, cacheScope: "public" };

const TOOL = {
  name: "evermem_search",
  description: "Search what was said, decided and done in earlier sessions of this project.",
  inputSchema: {
    type: "object",
    properties: {
      query: { type: "string", description: "A question, or the words that were likely used" },
      limit: { type: "integer", minimum: 1, maximum: MAX_LIMIT, default: 10 },
    },
    required: ["query"],
  },
  annotations: { readOnlyHint: true },
};

/** @param {{ query?: string, limit?: number }} input */
async function search({ query, limit = 10 }) {
  const top_k = Math.min(limit, MAX_LIMIT);
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  /** @type {Hit[]} */
  const found = await askProject(cwd(), "search", { query, user_id: USER_ID, top_k }, signal, (data) => data.episodes);
  const episodes = found.sort((a, b) => b.score - a.score).slice(0, top_k);
  if (episodes.length === 0) return "No memories match.";
  const rows = episodes.map(({ score, timestamp, subject, episode }, rank) =>
    [rank + 1, score.toFixed(2), timestamp.slice(0, 10), oneLine(subject, 100), oneLine(episode, 1200)]
      .map((cell) => String(cell).replaceAll("|", "\\|")).join(" | ")
  );
  return asRecalled(["Rank | Score | Date | Subject | Memory", "--- | --- | --- | --- | ---", ...rows].join("\n"));
}

/** @type {(method: string, params: Params) => Promise<object>} */
async function answer(method, params) {
  const requested = params._meta?.["io.modelcontextprotocol/protocolVersion"];
  if (requested && requested !== STATELESS_REVISION) {
    const data = { supported: [STATELESS_REVISION], requested };
    return { error: { code: -32022, message: "Unsupported protocol version", data } };
  }
  const stateless = requested && { resultType: "complete", _meta: { "io.modelcontextprotocol/serverInfo": SERVER } };
  const complete = (/** @type {object} */ result) => ({ result: { ...result, ...stateless } });
  switch (method) {
    case "initialize": {
      const protocolVersion = HANDSHAKE_REVISIONS.find((known) => known === params.protocolVersion) ??
        HANDSHAKE_REVISIONS[0];
      return complete({ protocolVersion, capabilities: CAPABILITIES, serverInfo: SERVER });
    }
    case "server/discover":
      return complete({ supportedVersions: [STATELESS_REVISION], capabilities: CAPABILITIES, ...CACHEABLE });
    case "ping":
      return complete({});
    case "tools/list":
      return complete({ tools: [TOOL], ...CACHEABLE });
    case "tools/call":
      if (params.name !== TOOL.name) return { error: { code: -32602, message: "There is no such tool" } };
      return await search(params.arguments ?? {}).then(
        (text) => complete({ content: [{ type: "text", text }] }),
        (error) => complete({ content: [{ type: "text", text: explained(error) }], isError: true }),
      );
    default:
      return { error: { code: -32601, message: "Method not found" } };
  }
}

createInterface({ input: stdin }).on("line", async (line) => {
  const reply = (/** @type {object} */ body) => console.log(JSON.stringify({ jsonrpc: "2.0", ...body }));
  try {
    const { id, method, params = {} } = JSON.parse(line);
    if (id !== undefined) reply({ id, ...await answer(method, params) });
  } catch {
    reply({ id: null, error: { code: -32700, message: "Parse error" } });
  }
});
