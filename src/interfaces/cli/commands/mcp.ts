import type { Command } from "commander";
import { randomHex } from "../../../support/hash.ts";
import { connect } from "../connect.ts";
import { assistantIdOf, ownerCommand, type OwnerOptions, scopeOf, userOf, variable } from "../options.ts";
import { stopSignal } from "../process.ts";

export function mcpCommand(): Command {
  return ownerCommand("mcp", "serve MCP tools over stdio; no server needs to be running")
    .action(async (options: OwnerOptions) => {
      const stopped = stopSignal();
      const { serveStdio } = await import("../../mcp/stdio.ts");
      await using client = await connect(options);
      // Opening the root now gets the model downloaded, and work that is waiting done, before the first call.
      client.health().catch(() => {});
      await serveStdio({
        client,
        scope: scopeOf(options),
        userId: userOf(options),
        assistantId: assistantIdOf(options),
        sessionId: variable("EVEROS_SESSION_ID") ?? `mcp-${randomHex()}`,
        keepsSession: true,
      }, stopped);
    });
}
