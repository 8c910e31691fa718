// Request fields that several operations share.

import { z } from "zod";
import { type Owner, ownerIn, ownSession, type Scope, type Session, type Track } from "../memory/owner.ts";
import { maskedJson, maskerFor } from "../memory/secrets.ts";
import { RESERVED_NAME } from "../store/root/folders.ts";
import { EverkeepError } from "../support/errors.ts";
import { truth } from "../support/lenient.ts";
import type { Settings } from "../support/settings/schema.ts";

export const MAX_OWNER_ID_LENGTH = 256;
export const DEFAULT_SESSION_ID = "default";

function scopeId(folderOfDefault: string): z.ZodDefault<z.ZodString> {
  return z.string().min(1).max(128).regex(/^[a-zA-Z0-9_.@+-]+$/)
    .refine((id) => id !== "." && id !== "..", "Value error, '.' and '..' cannot name a scope")
    .refine((id) => id !== folderOfDefault, `Value error, '${folderOfDefault}' is the folder of the scope 'default'`)
    .refine((id) => !RESERVED_NAME.test(id), "Value error, the root keeps files of its own under that name")
    .default("default");
}

export const scopeFields = { app_id: scopeId("default_app"), project_id: scopeId("default_project") };
export const sessionId = z.string().min(1).max(128);
export const ownerId = z.string().min(1).max(MAX_OWNER_ID_LENGTH);
export const ownerFields = { user_id: ownerId.nullish(), agent_id: ownerId.nullish() };

export const filters = z.record(z.string(), z.unknown()).nullish()
  .describe(
    "A tree of AND, OR and the fields session_id, parent_type, parent_id, timestamp, sender_id and metadata.<key>",
  );

export const queryText = z.string().min(1).max(65_536);
export const explainField = truth.default(false).describe("Show each signal's share in each score");

export const promptsField = z.record(z.string().max(64), z.string().max(20_000)).optional()
  .describe("Prompt templates for this call, by slot");

export interface ScopeInput {
  app_id: string;
  project_id: string;
}

export interface OwnerInput extends ScopeInput {
  user_id?: string | null;
  agent_id?: string | null;
}

export const ONE_OWNER = "Value error, exactly one of user_id / agent_id is required";

export function hasOneOwner({ user_id, agent_id }: OwnerInput): boolean {
  return Boolean(user_id) !== Boolean(agent_id);
}

export function scopeOf(input: ScopeInput): Scope {
  return { appId: input.app_id, projectId: input.project_id };
}

export function sessionOf(input: ScopeInput & { session_id: string }): Session {
  return { appId: input.app_id, projectId: input.project_id, id: input.session_id };
}

/** A user's own session if the input names a user, else the shared one. */
export function sessionFor(input: OwnerInput & { session_id?: string | null }): Session {
  if (!input.user_id) return sessionOf({ ...input, session_id: input.session_id! });
  return ownSession(ownerOf(input), input.session_id ?? DEFAULT_SESSION_ID);
}

export function ownerOf(input: OwnerInput): Owner {
  return input.user_id
    ? checkedOwner(scopeOf(input), "user", input.user_id, "user_id")
    : checkedOwner(scopeOf(input), "agent", input.agent_id!, "agent_id");
}

/** The `reach` of an operation on one owner. */
export function oneOwner(input: OwnerInput): { scope: Scope; owners: Owner[] } {
  return { scope: scopeOf(input), owners: [ownerOf(input)] };
}

/** The `reach` of one on the owner that it names, or else on all of the scope. */
export function ownerOrScope(input: OwnerInput): { scope: Scope; owners?: Owner[] } {
  const owner = ownerIfNamed(input);
  return { scope: scopeOf(input), owners: owner ? [owner] : undefined };
}

export function ownerIfNamed(input: OwnerInput): Owner | null {
  return input.user_id || input.agent_id ? ownerOf(input) : null;
}

/** A copy of part of a request, with the credentials in its strings masked. */
export function masked<T extends object>({ memory }: Settings, sent: T): T {
  return maskedJson(sent, maskerFor(memory));
}

export function checkedOwner(scope: Scope, track: Track, id: string, field: string): Owner {
  if (/^\.{1,2}$|[/\\]/.test(id)) {
    throw new EverkeepError(
      "BAD_REQUEST",
      `An id names a folder, so it cannot be '.' or '..' or hold a slash: ${field}`,
    );
  }
  return ownerIn(scope, track, id);
}
