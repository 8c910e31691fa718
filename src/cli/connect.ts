// How a command calls operations: `await using client = await connect(options)`.

import { type Command, InvalidArgumentError } from "commander";
import { assistantOf, DEFAULT_USER } from "../client/identity.ts";
import type { Client } from "../client/mod.ts";
import { parseTime } from "../memory/time.ts";
import { commandOnRoot, rootOf, type RootOptions } from "./shared.ts";

export interface ConnectOptions extends RootOptions {
  url?: string;
  key?: string;
  json?: boolean;
}

export interface OwnerOptions extends ConnectOptions {
  user?: string;
  agent?: string;
  app?: string;
  project?: string;
}

export type Connected = Client & AsyncDisposable & {
  /** Whether the root is open in this process, whose end then stops its background work. */
  holdsRoot(): boolean;
};

/** A command that calls operations, with `--root`, `--url`, `--key` and `--json`. */
export function clientCommand(name: string, description: string): Command {
  return commandOnRoot(name, description)
    .option("--url <url>", "a server to call instead (default: EVEROS_BASE_URL, unless --root is given)")
    .option("--key <key>", "a bearer key (default: EVEROS_API_KEY; whoever can read the root needs none)")
    .option("--json", "print JSON");
}

/** The same, with `--user`, `--app` and `--project`. */
export function ownerCommand(name: string, description: string): Command {
  return clientCommand(name, description)
    .option("--user <id>", "whose memory (default: EVEROS_USER_ID, else default-user)")
    .option("--app <id>", "the scope's app (default: EVEROS_APP_ID, else default)")
    .option("--project <id>", "the scope's project (default: EVEROS_PROJECT_ID, else default)");
}

/** Calls the server at `--url`, else the one that runs on the root, else opens the root until disposed. */
export async function connect(options: ConnectOptions): Promise<Connected> {
  const [{ createClient }, { RootLink }] = await Promise.all([import("../client/mod.ts"), import("./root/link.ts")]);
  const baseUrl = remoteUrlOf(options);
  const link = baseUrl ? undefined : new RootLink(rootOf(options));
  const client = createClient({ baseUrl, apiKey: options.key ?? variable("EVEROS_API_KEY"), fetch: link?.fetch });
  return {
    ...client,
    holdsRoot: () => link?.holdsRoot ?? false,
    [Symbol.asyncDispose]: async () => await link?.[Symbol.asyncDispose](),
  };
}

export function remoteUrlOf({ url, root }: ConnectOptions): string | undefined {
  return url ?? (root ? undefined : variable("EVEROS_BASE_URL"));
}

export function scopeOf({ app, project }: OwnerOptions): { app_id: string; project_id: string } {
  return {
    app_id: app ?? variable("EVEROS_APP_ID") ?? "default",
    project_id: project ?? variable("EVEROS_PROJECT_ID") ?? "default",
  };
}

export function userOf({ user }: OwnerOptions): string {
  return user ?? variable("EVEROS_USER_ID") ?? DEFAULT_USER;
}

export function assistantIdOf(options: OwnerOptions): string {
  return options.agent ?? variable("EVEROS_ASSISTANT_SENDER_ID") ?? assistantOf(userOf(options));
}

/** The scope and the owner, as request fields. */
export function ownerOf(
  options: OwnerOptions,
): { app_id: string; project_id: string; user_id?: string; agent_id?: string } {
  return { ...scopeOf(options), ...options.agent ? { agent_id: options.agent } : { user_id: userOf(options) } };
}

/** An empty variable counts as unset. */
export function variable(name: string): string | undefined {
  return Deno.env.get(name) || undefined;
}

/** A parser for commander's options. */
export function positiveInteger(text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError("It should be a whole number, 1 or more.");
}

/** A parser for commander's options. Without an offset, a time is local. */
export function instantOption(text: string): number {
  const instant = parseTime(text, Temporal.Now.timeZoneId());
  if (instant !== null) return instant;
  throw new InvalidArgumentError("It should be ISO 8601, such as 2026-05-04T10:00.");
}
