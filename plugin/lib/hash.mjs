import { createHash } from "node:crypto";

/** @param {unknown} value */
export function hashOf(value) {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 24);
}
