// Everything that the EverOS Cloud SDK needs done differently.

import type { Conventions } from "../../operations/operation.ts";

const CLOUD_SDK: Required<Conventions> = {
  // As in Cloud.
  aliases: true,
  keepsSkills: true,
  // Its generated models refuse a null session and a flush's 202, and cannot name a scope when listing tasks.
  blankSessions: true,
  flushWaits: true,
  tasksInAnyScope: true,
};

export function conventionsOf(headers: Headers): Conventions {
  return headers.get("user-agent")?.startsWith("OpenAPI-Generator/") ? CLOUD_SDK : {};
}
