import { Buffer } from "node:buffer";
import { createHmac, randomBytes, timingSafeEqual } from "node:crypto";
import type { Database } from "../sql/database.ts";
import { readProperty, settleProperty } from "../sql/properties.ts";

const SECRET = "upload_secret";

/** What a signature allows: one key, up to a size, until a time. */
export interface Permit {
  key: string;
  max_size: number;
  expires: number;
}

/** Made on first use, and kept in the database so that it holds across restarts and nodes. */
export async function uploadSecret(database: Database): Promise<string> {
  return await readProperty(database.sql, SECRET) ??
    await database.write(({ sql }) => settleProperty(sql, SECRET, randomBytes(32).toString("hex")));
}

export function signatureOf(secret: string, { key, max_size, expires }: Permit): string {
  return createHmac("sha256", secret).update(JSON.stringify([key, max_size, expires])).digest("hex");
}

export function isSigned(secret: string, permit: Permit, signature: string): boolean {
  const [expected, given] = [signatureOf(secret, permit), signature].map((text) => Buffer.from(text));
  return expected.length === given.length && timingSafeEqual(expected, given);
}
