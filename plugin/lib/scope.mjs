// The project that a session writes to, and those that it reads.

import { join } from "node:path";
import { env } from "node:process";
import { projectNamedFor, projectOf } from "./project.mjs";
import { call } from "./server.mjs";
import { readJson, stateFolder, writeJson } from "./state.mjs";

/**
 * Each project has its own memory, unless EVEROS_PROJECT_ID names one for all.
 * @param {string} cwd
 */
export function scopeOf(cwd) {
  return {
    app_id: env.EVEROS_APP_ID || "default",
    project_id: env.EVEROS_PROJECT_ID || projectOf(env.CLAUDE_PROJECT_DIR || cwd),
  };
}

/**
 * Asks the project, and each folder of its repository that has memory under an id of its own. A folder that turns out
 * to have some is noted, so that it is found from the other folders too.
 * @type {<Found>(cwd: string, verb: string, body: object, signal: AbortSignal, pick: (data: any) => Found[]) => Promise<Found[]>}
 */
export async function askProject(cwd, verb, body, signal, pick) {
  const scope = scopeOf(cwd);
  const ask = async (/** @type {string} */ project_id) =>
    pick(await call(verb, { ...body, ...scope, project_id }, signal));
  if (env.EVEROS_PROJECT_ID) return await ask(scope.project_id);

  const path = join(stateFolder("folders"), `${scope.project_id}.json`);
  /** @type {string[]} */
  const noted = readJson(path) ?? [];
  const here = projectNamedFor(env.CLAUDE_PROJECT_DIR || cwd);
  const folders = [...new Set([...noted, here])].filter((id) => id !== scope.project_id);
  const answers = await Promise.all([
    ask(scope.project_id),
    ...folders.map(async (id) => {
      // A key may be limited to the one project.
      const found = await ask(id).catch(() => []);
      if (found.length > 0 && !noted.includes(id)) writeJson(path, [...noted, id]);
      return found;
    }),
  ]);
  return answers.flat();
}
