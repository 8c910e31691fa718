import { configureSync, getLogger, type Logger, type LogLevel, type LogRecord } from "@logtape/logtape";

const FLUSH_MS = 50;

/** Log ids and counts, never users' text: the log is out of erasure's reach. */
export const log: Logger = getLogger("everkeep");

const requestLog = log.getChild("requests");

export function logRequest(request_id: string, method: string, path: string, status: number, ms: number): void {
  const fields = { request_id, method, path, status, duration_ms: Math.round(ms * 100) / 100 };
  requestLog[status >= 500 ? "warn" : "info"]("Answered", fields);
}

/** A server logs each request and, unless it is on a terminal, writes JSON lines. Other commands talk to a person. */
export function startLogging(lowestLevel: LogLevel, { serving = false } = {}): void {
  const format = serving && !Deno.stderr.isTerminal() ? asJson : asText;
  const waiting: string[] = [];
  const flush = (): void => {
    if (waiting.length > 0) console.error("%s", waiting.splice(0).join("\n"));
  };
  globalThis.addEventListener("unload", flush);
  configureSync({
    sinks: {
      atOnce(record): void {
        waiting.push(format(record));
        flush();
      },
      // A write for each request would cost more than the rest of its logging.
      batched(record): void {
        if (waiting.push(format(record)) === 1) setTimeout(flush, FLUSH_MS);
      },
    },
    loggers: [
      { category: "everkeep", lowestLevel, sinks: ["atOnce"] },
      { category: [...requestLog.category], lowestLevel, sinks: serving ? ["batched"] : [], parentSinks: "override" },
      { category: ["logtape", "meta"], lowestLevel: "warning", sinks: ["atOnce"] },
    ],
  });
}

function asJson({ timestamp, level, message, properties }: LogRecord): string {
  return JSON.stringify({ time: new Date(timestamp).toISOString(), level, message: message.join(""), ...properties });
}

function asText({ timestamp, level, message, properties }: LogRecord): string {
  const fields = Object.entries(properties).map(([name, value]) => ` ${name}=${value}`).join("");
  return `${new Date(timestamp).toISOString()} ${level.padEnd(7)} ${message.join("")}${fields}`;
}
