// Which memory a folder has: that of its git repository, from any subfolder or worktree, else one of its own.

import { existsSync, readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { hashOf } from "./hash.mjs";

/** @param {string} folder */
export function projectOf(folder) {
  return projectNamedFor(repositoryOf(folder) ?? folder);
}

/**
 * A folder's name, and a hash that tells it from its namesakes.
 * @param {string} folder
 */
export function projectNamedFor(folder) {
  const parts = folder.split(/[/\\]/).filter(Boolean);
  const name = (parts.at(-1) ?? "root").replace(/[^\w.-]+/g, "_").replace(/^\.+/, "").slice(0, 60);
  return `${name}-${hashOf(parts).slice(0, 8)}`;
}

/**
 * The root of the main worktree. It reads git's files, since git may be absent, and an imported session's folder gone.
 * @param {string} start
 */
function repositoryOf(start) {
  if (!isAbsolute(start)) return null;
  // A home that is a repository holds dotfiles, not every project under it.
  for (let folder = start; folder !== homedir() && folder !== dirname(folder); folder = dirname(folder)) {
    const dotGit = join(folder, ".git");
    if (existsSync(dotGit)) return statSync(dotGit).isFile() ? mainWorktreeOf(dotGit) ?? folder : folder;
  }
  return null;
}

/**
 * Null for a submodule, whose `.git` is a file too. A bare repository stands in for the worktree that it lacks.
 * @param {string} dotGit
 */
function mainWorktreeOf(dotGit) {
  const own = resolve(dirname(dotGit), readFileSync(dotGit, "utf8").replace(/^gitdir:/, "").trim());
  if (!existsSync(join(own, "commondir"))) return null;
  const common = resolve(own, readFileSync(join(own, "commondir"), "utf8").trim());
  return basename(common) === ".git" ? dirname(common) : common;
}
