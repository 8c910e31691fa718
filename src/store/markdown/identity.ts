// The front matter that says what a file is and whose. Its path decides both, so these keys are never obeyed.

import { type Kind, logDate, type LogKind } from "../../memory/kinds/kind.ts";
import type { Owner } from "../../memory/owner.ts";
import { lineOfKey, type Problem } from "./problem.ts";

const READ_ONLY_KEYS = ["user_id", "agent_id", "track", "type", "date", "name", "id"];

export interface FilePlace<Of extends Kind = Kind> {
  kind: Of;
  owner: Owner;
  folder: string;
  /** Within the folder. */
  path: string;
}

export function identityOfLog(kind: LogKind, owner: Owner, path: string): Record<string, unknown> {
  const date = logDate(kind, path);
  return {
    id: `${kind.name}_log_${owner.id}_${date}`,
    type: `${kind.name}_daily`,
    file_type: `${kind.name}_daily`,
    schema_version: 1,
    [`${owner.track}_id`]: owner.id,
    track: owner.track,
    date,
  };
}

/** The first read-only key that a file gives another value than we would write. */
export function mismatchIn(text: string, found: Record<string, unknown>, expected: Record<string, unknown>): Problem[] {
  const key = READ_ONLY_KEYS.find((key) => found[key] != null && key in expected && `${found[key]}` !== expected[key]);
  if (!key) return [];
  return [{
    line: lineOfKey(text, key),
    message: `${key} does not match the file's place, and is ignored`,
    unreadable: false,
  }];
}
