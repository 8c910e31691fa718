import { configureSync, getLogger, type Logger, type LogLevel, parseLogLevel } from "@logtape/logtape";
import { writeAll } from "./files.ts";

const FLUSH_MS = 50;

/** Log ids and counts, never users' text: the log is out of erasure's reach. */
export const log: Logger = getLogger("everkeep");

type Format = (time: number, level: LogLevel, message: string, fields: object) => string;

export interface Logging {
  level: LogLevel;
  serving: boolean;
}

let logging: Logging | null = null;
let requestFormat: Format | null = null;
let unwritten = "";

/** A server logs each request and, unless it is on a terminal, writes JSON lines. Other commands talk to a person. */
export function startLogging(level: string, { serving = false } = {}): void {
  const lowestLevel = parseLogLevel(level.replace(/^warn$/i, "warning").replace(/^critical$/i, "fatal"));
  logging = { level: lowestLevel, serving };
  const format = serving && !Deno.stderr.isTerminal() ? asJson : asText;
  configureSync({
    reset: true,
    sinks: {
      stderr({ timestamp, level, message, properties }): void {
        unwritten += format(timestamp, level, message.join(""), properties);
        flush();
      },
    },
    loggers: [
      { category: "everkeep", lowestLevel, sinks: ["stderr"] },
      { category: ["logtape", "meta"], lowestLevel: "warning", sinks: ["stderr"] },
    ],
  });
  requestFormat = serving && log.isEnabledFor("info") ? format : null;
  globalThis.addEventListener("unload", flush);
}

/** How this thread logs, for a worker to do the same. */
export function loggingInUse(): Logging | null {
  return logging;
}

/** At level info. It goes past the logger and is written in batches, since every request pays for it. */
export function logRequest(request_id: string, method: string, path: string, status: number, ms: number): void {
  if (!requestFormat) return;
  if (unwritten === "") setTimeout(flush, FLUSH_MS);
  const fields = { request_id, method, path, status, duration_ms: Math.round(ms * 100) / 100 };
  unwritten += requestFormat(Date.now(), "info", "Answered", fields);
}

function flush(): void {
  const bytes = new TextEncoder().encode(unwritten);
  unwritten = "";
  try {
    writeAll(Deno.stderr, bytes);
  } catch {
    // A closed pipe or a full disk is no reason to stop serving, and there is nowhere to report it.
  }
}

const asJson: Format = (time, level, message, fields) =>
  `${JSON.stringify({ time: new Date(time).toISOString(), level, message, ...fields })}\n`;

const asText: Format = (time, level, message, fields) => {
  const pairs = Object.entries(fields).map(([name, value]) => ` ${name}=${value}`).join("");
  return `${new Date(time).toISOString()} ${level.padEnd(7)} ${message}${pairs}\n`;
};
