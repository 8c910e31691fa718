import type { Grant } from "../../src/memory/grant.ts";
import { createKey } from "../../src/store/keys/key_file.ts";
import { DEFAULT_SCOPE } from "../../src/memory/owner.ts";

/** A key that can write in the default scope, unless `grant` says otherwise, with the headers that present it. */
export async function keyFor(
  { root }: { root: string },
  grant: Partial<Grant>,
  requestsPerMinute: number | null = null,
) {
  const key = await createKey(root, {
    name: "test",
    grant: { access: "write", scope: DEFAULT_SCOPE, owner: null, ...grant },
    requestsPerMinute,
  });
  return { ...key, headers: { authorization: `Bearer ${key.secret}` } };
}
