import type { Command } from "commander";
import { randomHex } from "../../../support/hash.ts";
import { serveStdio } from "../../mcp/stdio.ts";
import { connect } from "../connect.ts";
import { assistantIdOf, type OwnerOptions, scopeOf, userOf, variable, withOwner } from "../options.ts";
import { stopSignal, surviveStrayErrors } from "../process.ts";

export const COMMANDS = { mcp: mcpCommand };

function mcpCommand(command: Command): void {
  withOwner(command)
    .action(async (options: OwnerOptions) => {
      const stopped = stopSignal();
      surviveStrayErrors();
      await using client = connect(options, { embeds: true });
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
