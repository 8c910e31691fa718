import { dirname } from "node:path";
import { hashedPath } from "../../support/files.ts";
import { randomHex } from "../../support/hash.ts";

/**
 * Settles a question among nodes, for good: the first answer that is proposed is the one that all get. A hard
 * link appears together with its content, so this needs no lock that a paused node could be holding.
 */
export function firstAnswer(folder: string, question: string, proposal: string): string {
  const path = hashedPath(folder, question);
  Deno.mkdirSync(dirname(path), { recursive: true });
  const draft = `${path}.${randomHex(8)}`;
  Deno.writeTextFileSync(draft, proposal);
  try {
    Deno.linkSync(draft, path);
  } catch (error) {
    if (!(error instanceof Deno.errors.AlreadyExists)) throw error;
  } finally {
    Deno.removeSync(draft);
  }
  return Deno.readTextFileSync(path);
}
