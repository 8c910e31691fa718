// Serves `evermem_search` over stdio. Claude Code copies this folder and installs nothing, so there is no SDK here;
// `everkeep mcp` has the full set of tools.

import { cwd, stdin } from "node:process";
import { createInterface } from "node:readline";
import { asRecalled, call, explained, oneLine, scopeOf, USER_ID } from "./lib/server.mjs";

/** @typedef {import("./lib/recall.mjs").Episode & { score: number }} Hit */

const MAX_LIMIT = 20;
const TIMEOUT_MS = 20_000;
const PROTOCOLS = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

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
  const asked = { query, user_id: USER_ID, ...scopeOf(cwd()), top_k: Math.min(limit, MAX_LIMIT) };
  /** @type {{ episodes: Hit[] }} */
  const { episodes } = await call("search", asked, AbortSignal.timeout(TIMEOUT_MS));
  if (episodes.length === 0) return "No memories match.";
  const rows = episodes.map(({ score, timestamp, subject, episode }, rank) =>
    [rank + 1, score.toFixed(2), timestamp.slice(0, 10), oneLine(subject, 100), oneLine(episode, 1200)]
      .map((cell) => String(cell).replaceAll("|", "\\|")).join(" | ")
  );
  return asRecalled(["Rank | Score | Date | Subject | Memory", "--- | --- | --- | --- | ---", ...rows].join("\n"));
}

/** @type {(method: string, params: { protocolVersion?: string, name?: string, arguments?: object }) => Promise<object>} */
async function answer(method, params) {
  if (method === "initialize") {
    const protocolVersion = PROTOCOLS.find((known) => known === params.protocolVersion) ?? PROTOCOLS[0];
    return { result: { protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "everkeep", version: "1" } } };
  }
  if (method === "ping") return { result: {} };
  if (method === "tools/list") return { result: { tools: [TOOL] } };
  if (method !== "tools/call") return { error: { code: -32601, message: "Method not found" } };
  if (params.name !== TOOL.name) return { error: { code: -32602, message: "There is no such tool" } };
  try {
    return { result: { content: [{ type: "text", text: await search(params.arguments ?? {}) }] } };
  } catch (error) {
    return { result: { content: [{ type: "text", text: explained(error) }], isError: true } };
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
