import { existsSync } from "node:fs";
import { type Grant, STRANGER, UNLIMITED } from "../../memory/grant.ts";
import type { Clock } from "../../support/clock.ts";
import { EverkeepError } from "../../support/errors.ts";
import { stampAt } from "../../support/files.ts";
import { hashOfSecret, type Key, keyFilePath, newSecret, readKeys } from "./key_file.ts";

const MINUTE_MS = 60_000;

/** Turns a request's bearer key into a grant. It looks at the key file each time, so a revocation holds at once. */
export class Keyring {
  /** An unlimited key that lives as long as this process, for commands run by whoever can read the root. */
  readonly localSecret: string = newSecret();
  readonly #localHash = hashOfSecret(this.localSecret);
  readonly #path: string;
  #stamp: string | null = null;
  #byHash = new Map<string, Key>();
  readonly #byGrant = new WeakMap<Grant, Key>();
  #required = false;
  /** For each key with a rate limit, how long its allowance needed to be whole again when it was last used. */
  readonly #spent = new Map<string, { ms: number; at: number }>();

  constructor(private readonly root: string, private readonly clock: Clock) {
    this.#path = keyFilePath(root);
  }

  /** Whether callers need a key. Once true it stays so while the process runs, even if the file goes. */
  get required(): boolean {
    // Most servers have no key file, and a failed stat costs an exception on every request.
    const stamp = existsSync(this.#path) ? stampAt(this.#path) : null;
    if (stamp !== this.#stamp) {
      this.#byHash = new Map(readKeys(this.root).map((key) => [key.hash, key]));
      for (const key of this.#byHash.values()) this.#byGrant.set(key.grant, key);
      this.#stamp = stamp;
      this.#required ||= this.#byHash.size > 0;
    }
    return this.#required;
  }

  /** Call it only when a key is `required`. Throws if the key is over its rate limit. */
  grantOf(authorization: string | null): Grant {
    const hash = hashOfSecret(/^Bearer +(\S+)$/i.exec(authorization ?? "")?.[1] ?? "");
    if (hash === this.#localHash) return UNLIMITED;
    const key = this.#byHash.get(hash);
    if (!key || key.revokedAt !== null) return STRANGER;
    if (key.requestsPerMinute !== null) this.#spend(key.id, key.requestsPerMinute);
    return key.grant;
  }

  /** The key that `grantOf` took this grant from, if it took it from one. */
  keyOf(grant: Grant): Key | undefined {
    return this.#byGrant.get(grant);
  }

  #spend(id: string, perMinute: number): void {
    const now = this.clock.now();
    const last = this.#spent.get(id) ?? { ms: 0, at: now };
    // A clock that is set back gives nothing back, and takes nothing.
    const spent = { ms: Math.max(0, last.ms - Math.max(0, now - last.at)), at: now };
    this.#spent.set(id, spent);
    const retryAfterMs = Math.floor(spent.ms + MINUTE_MS / perMinute - MINUTE_MS);
    if (retryAfterMs > 0) {
      throw new EverkeepError("RATE_LIMITED", `This key may make ${perMinute} requests a minute`, { retryAfterMs });
    }
    spent.ms += MINUTE_MS / perMinute;
  }
}
