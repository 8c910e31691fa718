// The options that commands share, and what they come to with the environment's defaults.

import { homedir } from "node:os";
import { resolve } from "node:path";
import { type Command, InvalidArgumentError } from "commander";
import { assistantOf, DEFAULT_USER } from "../../client/identity.ts";
import { parseTime } from "../../memory/time.ts";

export interface RootOptions {
  root?: string;
}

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

export function withRoot(command: Command): Command {
  return command.option("--root <dir>", "the memory folder (default: EVEROS_ROOT, else ~/.everos)");
}

/** For a command that calls operations: `--root`, `--url`, `--key` and `--json`. */
export function withClient(command: Command): Command {
  return withRoot(command)
    .option("--url <url>", "a server to call instead (default: EVEROS_BASE_URL, unless --root is given)")
    .option("--key <key>", "a bearer key (default: EVEROS_API_KEY; whoever can read the root needs none)")
    .option("--json", "print JSON");
}

/** The same, with `--user`, `--app` and `--project`. */
export function withOwner(command: Command): Command {
  return withScope(withClient(command))
    .option("--user <id>", "whose memory (default: EVEROS_USER_ID, else default-user)");
}

export function withScope(command: Command): Command {
  return command.option("--app <id>", "the scope's app (default: EVEROS_APP_ID, else default)")
    .option("--project <id>", "the scope's project (default: EVEROS_PROJECT_ID, else default)");
}

export function rootOf({ root }: RootOptions): string {
  return resolve((root || variable("EVEROS_ROOT") || "~/.everos").replace(/^~(?=$|[/\\])/, homedir));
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
