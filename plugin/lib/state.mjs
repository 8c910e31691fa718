import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { env, pid } from "node:process";

/**
 * A private folder that outlives the plugin's updates.
 * @param {string} name
 */
export function stateFolder(name) {
  const folder = join(env.CLAUDE_PLUGIN_DATA || join(homedir(), ".claude", "plugins", "data", "everkeep"), name);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return folder;
}

/**
 * Null if the file has gone, as it may when two hooks run at once.
 * @param {string} path
 */
export function readJson(path) {
  try {
    return JSON.parse(readFileSync(path, "utf8"));
  } catch {
    return null;
  }
}

/** @type {(path: string, value: unknown) => void} */
export function writeJson(path, value) {
  writeFileSync(`${path}.${pid}.tmp`, JSON.stringify(value), { mode: 0o600, flush: true });
  renameSync(`${path}.${pid}.tmp`, path);
}
