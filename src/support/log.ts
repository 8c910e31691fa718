// Lines are formatted and batched here, so a library would only compare levels, and it took 10 ms of every command.

import { EverkeepError } from "./errors.ts";
import { writeAll } from "./files.ts";

const FLUSH_MS = 50;
const LEVELS = ["debug", "info", "warning", "error", "critical"];

type Format = (level: string, message: string, fields: object) => string;
type Write = (text: TemplateStringsArray, ...values: unknown[]) => void;

interface Log extends Record<"info" | "warn" | "error", Write> {
  /** The same, with these fields on each line. */
  with(fields: object): Log;
}

export interface Logging {
  level: string;
  serving: boolean;
}

let logging: Logging | null = null;
let format: Format;
let unwritten = "";

/** Log ids and counts, never users' text: the log is out of erasure's reach. It is silent until `startLogging`. */
export const log: Log = logWith({});

/** A server logs each request and, unless it is on a terminal, writes JSON lines. Other commands talk to a person. */
export function startLogging(given: string, { serving = false } = {}): void {
  const level = given.toLowerCase().replace(/^warn$/, "warning");
  if (!LEVELS.includes(level)) {
    throw new EverkeepError("CONFIGURATION_ERROR", `The log level is '${given}'; use debug, info, warning or error`);
  }
  logging = { level, serving };
  format = serving && !Deno.stderr.isTerminal() ? asJson : asText;
  globalThis.addEventListener("unload", flush);
}

/** How this thread logs, for a worker to do the same. */
export function loggingInUse(): Logging | null {
  return logging;
}

/** At level info. It is written in batches, since every request pays for it. */
export function logRequest(request_id: string, method: string, path: string, status: number, ms: number): void {
  if (!logging?.serving || !isLogged("info")) return;
  if (unwritten === "") setTimeout(flush, FLUSH_MS);
  unwritten += format("info", "Answered", {
    request_id,
    method,
    path,
    status,
    duration_ms: Math.round(ms * 100) / 100,
  });
}

function logWith(fields: object): Log {
  const at = (level: string): Write => (text, ...values) => {
    if (!isLogged(level)) return;
    unwritten += format(level, String.raw({ raw: text }, ...values), fields);
    flush();
  };
  return { info: at("info"), warn: at("warning"), error: at("error"), with: (more) => logWith({ ...fields, ...more }) };
}

function isLogged(level: string): boolean {
  return logging !== null && LEVELS.indexOf(level) >= LEVELS.indexOf(logging.level);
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

const asJson: Format = (level, message, fields) =>
  `${JSON.stringify({ time: new Date().toISOString(), level, message, ...fields })}\n`;

const asText: Format = (level, message, fields) => {
  const pairs = Object.entries(fields).map(([name, value]) => ` ${name}=${value}`).join("");
  return `${new Date().toISOString()} ${level.padEnd(7)} ${message}${pairs}\n`;
};
