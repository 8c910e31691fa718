import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { z } from "zod";
import { EverkeepError } from "../../support/errors.ts";
import { decodeText, replaceFile, statOrNull } from "../../support/files.ts";
import { digest, randomHex } from "../../support/hash.ts";

const keySchema = z.object({
  id: z.string(),
  name: z.string(),
  /** A key is 256 random bits, so a plain hash cannot be searched for it. */
  hash: z.string(),
  grant: z.object({
    access: z.enum(["read", "write", "admin"]),
    scope: z.object({ appId: z.string(), projectId: z.string() }).nullable(),
    owner: z.object({ track: z.enum(["user", "agent"]), id: z.string() }).nullable(),
  }),
  requestsPerMinute: z.number().positive().nullable(),
  createdAt: z.number(),
  /** A revoked key stays listed, so that revoking the last one does not switch authentication off. */
  revokedAt: z.number().nullable(),
});

const fileSchema = z.object({ format: z.literal(1), keys: z.array(keySchema) });

export type Key = z.output<typeof keySchema>;

/** Outside `.index`, so that deleting that folder does not switch authentication off either. */
export function keyFilePath(root: string): string {
  return join(root, ".keys.json");
}

export function newSecret(): string {
  return `ek_${randomBytes(32).toString("hex")}`;
}

export function hashOfSecret(secret: string): string {
  return digest(secret, 64);
}

export function readKeys(root: string): Key[] {
  const path = keyFilePath(root);
  if (!statOrNull(path)) return [];
  try {
    return fileSchema.parse(JSON.parse(decodeText(Deno.readFileSync(path)))).keys;
  } catch (cause) {
    throw new EverkeepError("CONFIGURATION_ERROR", "Cannot read .keys.json in the root; restore it from a backup", {
      cause,
    });
  }
}

/** Returns the key with its secret, which is kept nowhere. */
export async function createKey(
  root: string,
  wanted: Pick<Key, "name" | "grant" | "requestsPerMinute">,
): Promise<Key & { secret: string }> {
  const secret = newSecret();
  const key: Key = {
    id: `key_${randomHex(12)}`,
    ...wanted,
    hash: hashOfSecret(secret),
    createdAt: Date.now(),
    revokedAt: null,
  };
  await changeKeys(root, (keys) => [...keys, key]);
  return { ...key, secret };
}

export function revokeKey(root: string, id: string): Promise<void> {
  return changeKeys(root, (keys) => {
    if (!keys.some((key) => key.id === id)) {
      throw new EverkeepError("NOT_FOUND", "No key has that id; `keys list` shows them");
    }
    return keys.map((key) => key.id === id ? { ...key, revokedAt: key.revokedAt ?? Date.now() } : key);
  });
}

async function changeKeys(root: string, change: (keys: Key[]) => Key[]): Promise<void> {
  Deno.mkdirSync(root, { recursive: true, mode: 0o700 });
  using lock = Deno.openSync(join(root, ".keys.lock"), { write: true, create: true });
  await lock.lock(true);
  await replaceFile(keyFilePath(root), `${JSON.stringify({ format: 1, keys: change(readKeys(root)) }, null, 2)}\n`);
}
