import { hash } from "node:crypto";

/** The first `digits` hex digits of the text's SHA-256. */
export function digest(text: string, digits = 16): string {
  return hash("sha256", text, "hex").slice(0, digits);
}

/** Up to 32 hex digits; the first 12 are all random. */
export function randomHex(digits = 32): string {
  return crypto.randomUUID().replaceAll("-", "").slice(0, digits);
}
