import type { Command } from "commander";
import { log, startLogging } from "../../../support/log.ts";
import { VERSION } from "../../../support/version.ts";
import { startServer } from "../../http/server.ts";
import { rootOf, withRoot } from "../options.ts";
import { settingsOf, stopSignal, surviveStrayErrors } from "../process.ts";
import { announce } from "../root/holder.ts";
import { takeRoot } from "../root/link.ts";

export const COMMANDS = { server: serverCommand };

function serverCommand(command: Command): void {
  withRoot(command.command("start").description("serve a memory folder over HTTP"))
    .option("--host <host>", "the address to listen on (default: 127.0.0.1)")
    .option("--port <port>", "the port to listen on (default: 8000)")
    .option("--log-level <level>", "debug, info, warning or error (default: EVEROS_LOG_LEVEL, else [logging] level)")
    .action(async ({ host, port, logLevel, ...options }: Record<string, string | undefined>) => {
      const root = rootOf(options);
      const stopped = stopSignal();
      surviveStrayErrors();
      const settings = await settingsOf(root, { api: { host, port }, logging: { level: logLevel } });
      startLogging(settings.logging.level, { serving: true });
      await using server = await takeRoot(root, () => startServer({ root, settings }));
      using _announced = announce(root, { url: server.url, key: server.localSecret, borrowed: false });
      log.info`Everkeep ${VERSION} is serving ${root} at ${server.url}`;
      await stopped;
      log.info`Stopping`;
    });
}
