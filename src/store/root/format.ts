import { join } from "node:path";
import { EverkeepError } from "../../support/errors.ts";
import { readText, replaceFile, statOrNull } from "../../support/files.ts";

const FORMAT_FILE = ".everkeep.format";

/**
 * The format of a root's markdown is the number of these that were applied; 0 is a new root, or EverOS's.
 * Each must be safe to repeat. Never edit one that was released.
 */
const MIGRATIONS: ((root: string) => Promise<unknown>)[] = [
  async (root) => {
    const path = join(root, ".gitignore");
    const ignored = [".index/", ".tmp/", "*.lock", ".everkeep.postgres", ".keys.json", "everos.toml"];
    if (!statOrNull(path)) await replaceFile(path, `# Indexes, locks and keys\n${ignored.join("\n")}\n`);
  },
];

export const MARKDOWN_FORMAT = MIGRATIONS.length;

export function refuseNewer(what: string, format: number, newest: number): void {
  if (format <= newest) return;
  const message = `${what} has format ${format} and this release reads up to ${newest}; upgrade Everkeep`;
  throw new EverkeepError("CONFIGURATION_ERROR", message);
}

/** Brings a root's markdown to the current format, or refuses a newer one before anything is written. */
export async function migrateMarkdown(root: string): Promise<void> {
  const path = join(root, FORMAT_FILE);
  const format = Number(await readText(path));
  if (!Number.isInteger(format) || format < 0) {
    throw new EverkeepError("CONFIGURATION_ERROR", `${path} should hold a whole number, such as ${MARKDOWN_FORMAT}`);
  }
  refuseNewer(`The markdown in ${root}`, format, MARKDOWN_FORMAT);
  for (let applied = format; applied < MARKDOWN_FORMAT; applied++) {
    await MIGRATIONS[applied](root);
    await replaceFile(path, `${applied + 1}\n`);
  }
}
