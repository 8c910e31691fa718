import { configureSync, getLogger, type Logger, type LogLevel } from "@logtape/logtape";

/** Log ids and counts, never users' text: the log is out of erasure's reach. */
export const log: Logger = getLogger("everkeep");

export function startLogging(lowestLevel: LogLevel): void {
  configureSync({
    sinks: {
      stderr: ({ timestamp, level, message }) =>
        console.error("%s", `${new Date(timestamp).toISOString()} ${level.padEnd(7)} ${message.join("")}`),
    },
    loggers: [
      { category: "everkeep", lowestLevel, sinks: ["stderr"] },
      { category: ["logtape", "meta"], lowestLevel: "warning", sinks: ["stderr"] },
    ],
  });
}
