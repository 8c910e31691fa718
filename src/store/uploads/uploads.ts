import { Buffer } from "node:buffer";
import { createCipheriv, createDecipheriv, createHmac, hash, randomBytes, timingSafeEqual } from "node:crypto";
import { createWriteStream } from "node:fs";
import { basename, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { type Grant, soleOwner } from "../../memory/grant.ts";
import { ownerKey, scopeKey } from "../../memory/owner.ts";
import type { Clock } from "../../support/clock.ts";
import { absent, namesIn, statOrNull, syncFolder } from "../../support/files.ts";
import { digest, randomHex } from "../../support/hash.ts";
import { forEachPaced } from "../../support/pacing.ts";
import { Routine } from "../../support/routine.ts";
import type { Database } from "../sql/database.ts";
import { readProperty, settleProperty } from "../sql/properties.ts";
import { UploadQuota } from "./quota.ts";

const RETENTION_MS = 7 * 86_400_000;
const CIPHER = "aes-256-ctr";
const IV_BYTES = 16;
const SIGNING_PROPERTY = "upload_secret";

export interface UploadUse {
  /** The caller's. */
  grant: Grant;
  /** The keys of the sessions, libraries or documents whose erasure takes the upload with it. */
  users: readonly string[];
}

/**
 * A key that cannot be guessed. It has the marks of the scope and the owner that its signer is limited to, which cannot
 * be changed without making it another key. It ends in the file's extension, which picks the parser.
 */
export function newObjectKey(format: string | undefined, signer: Grant): string {
  return `uploads/${[randomHex(), ...marksOf(signer)].join("_")}${format ? `.${format}` : ""}`;
}

function marksOf(grant: Grant): string[] {
  const owner = soleOwner(grant);
  return [...grant.scope ? [scopeKey(grant.scope)] : [], ...owner ? [ownerKey(owner)] : []].map((key) => digest(key));
}

function marksIn(key: string): string[] {
  return /^uploads\/[\da-f]+_([\da-f_]{1,129})/.exec(key)?.[1].split("_") ?? [];
}

/**
 * Files that wait to be read. They cannot be masked before they are parsed, so each is encrypted under its object
 * key, which is not stored with it. Its folder also has a mark for whoever signed or used it, by which it is erased.
 */
export class Uploads {
  readonly expiry: Routine;
  readonly #quota: UploadQuota;

  constructor(private readonly folder: string, clock: Clock, maxBytes: number) {
    this.#quota = new UploadQuota(maxBytes);
    this.expiry = new Routine("Expiring uploads", clock, 3_600_000, async () => {
      await this.#removeWhere((path) => (statOrNull(path)?.mtime?.getTime() ?? 0) < clock.now() - RETENTION_MS);
      // Other nodes add and remove uploads too.
      await forEachPaced(new Set([...this.#quota.names, ...await namesIn(folder)]), (name) => this.#measure(name));
    });
  }

  /** `save` for a signed upload, which nothing but the quota bounds: it stays for days, whether it is used or not. */
  async receive(key: string, content: AsyncIterable<Uint8Array>): Promise<void> {
    await this.expiry.idle();
    const name = basename(this.#folderOf(key));
    try {
      await this.#quota.admit(name, content, (counted) => this.save(key, counted));
    } finally {
      this.#measure(name);
    }
  }

  /** Stores all of `content` durably, or none of it. */
  async save(key: string, content: Iterable<Uint8Array> | AsyncIterable<Uint8Array>): Promise<void> {
    const folder = this.#folderOf(key);
    const temporary = join(folder, `.tmp.${randomHex(8)}`);
    const iv = randomBytes(IV_BYTES);
    await Deno.mkdir(folder, { recursive: true });
    for (const mark of marksIn(key)) await Deno.writeTextFile(join(folder, mark), "");
    await Deno.writeFile(temporary, iv);
    try {
      await pipeline(
        content,
        createCipheriv(CIPHER, secretOf(key), iv),
        createWriteStream(temporary, { flags: "a", flush: true }),
      );
      await Deno.rename(temporary, join(folder, "content"));
    } catch (error) {
      await Deno.remove(temporary).catch(absent);
      throw error;
    }
    await Promise.all([folder, this.folder].map(syncFolder));
  }

  /** Null if nothing was uploaded under the key, it has expired, or it was signed in another scope or by another owner. */
  async read(key: string, reader: Grant): Promise<Uint8Array | null> {
    const signed = marksIn(key);
    if (marksOf(reader).some((mark, at) => mark !== (signed[at] ?? mark))) return null;
    const stored = await Deno.readFile(join(this.#folderOf(key), "content")).catch(absent);
    if (!stored) return null;
    const decipher = createDecipheriv(CIPHER, secretOf(key), stored.subarray(0, IV_BYTES));
    return Buffer.concat([decipher.update(stored.subarray(IV_BYTES)), decipher.final()]);
  }

  /** Notes who used an upload: the keys of sessions, knowledge bases or documents. */
  async markUsed(key: string, users: readonly string[]): Promise<void> {
    for (const user of users) await Deno.writeTextFile(join(this.#folderOf(key), digest(user)), "").catch(absent);
  }

  /** Removes every upload that one of these used. */
  async forget(users: readonly string[]): Promise<void> {
    if (users.length === 0) return;
    const marks = new Set(users.map((user) => digest(user)));
    await this.#removeWhere(async (path) => (await namesIn(path)).some((name) => marks.has(name)));
  }

  async remove(key: string): Promise<void> {
    await this.#remove(basename(this.#folderOf(key)));
  }

  async #removeWhere(isDoomed: (path: string) => boolean | Promise<boolean>): Promise<void> {
    for (const name of await namesIn(this.folder)) {
      if (await isDoomed(join(this.folder, name))) await this.#remove(name);
    }
  }

  async #remove(name: string): Promise<void> {
    await Deno.remove(join(this.folder, name), { recursive: true }).catch(absent);
    this.#measure(name);
  }

  #measure(name: string): void {
    const path = join(this.folder, name);
    this.#quota.note(name, statOrNull(path) && (statOrNull(join(path, "content"))?.size ?? 0));
  }

  /** Its name ends in its signer's marks, by which the quota knows whose it is. */
  #folderOf(key: string): string {
    return join(this.folder, [digest(`folder:${key}`, 32), ...marksIn(key)].join("_"));
  }
}

function secretOf(key: string): Buffer {
  return hash("sha256", `secret:${key}`, "buffer");
}

/** What a signature allows: one key, up to a size, until a time. */
export interface Permit {
  key: string;
  max_size: number;
  expires: number;
}

/** Made on first use, and kept in the database so that it holds across restarts and nodes. */
export async function uploadSecret(database: Database): Promise<string> {
  return await readProperty(database.sql, SIGNING_PROPERTY) ??
    await database.write(({ sql }) => settleProperty(sql, SIGNING_PROPERTY, randomBytes(32).toString("hex")));
}

export function signatureOf(secret: string, { key, max_size, expires }: Permit): string {
  return createHmac("sha256", secret).update(JSON.stringify([key, max_size, expires])).digest("hex");
}

export function isSigned(secret: string, permit: Permit, signature: string): boolean {
  const [expected, given] = [signatureOf(secret, permit), signature].map((text) => Buffer.from(text));
  return expected.length === given.length && timingSafeEqual(expected, given);
}
