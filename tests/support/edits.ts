import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { eventually, type TestServer } from "./server.ts";

export const EPISODES = "episodes/episode-2026-05-04.md";
export const SOURCES = ".sources/source-2026-05-04.md";

/** Changes a file as an editor would, and fails if that changes nothing. */
export function editFile(path: string, change: (text: string) => string) {
  const text = Deno.readTextFileSync(path);
  assert.notEqual(change(text), text);
  Deno.writeTextFileSync(path, change(text));
}

export function deleteIndex(root: string) {
  Deno.removeSync(join(root, ".index"), { recursive: true });
}

/** Fills a root from a folder of tests/fixtures. */
export function copyFixture(name: string, root: string) {
  cpSync(join(import.meta.dirname!, "..", "fixtures", name), root, { recursive: true });
}

export async function episodeTexts(server: TestServer, user: string, more = {}): Promise<string[]> {
  return (await server.episodes(user, more)).map(({ episode }) => episode.replace(/^\[.*?\] \w+: /, ""));
}

export function eventuallyEpisodes(server: TestServer, user: string, texts: string[]) {
  return eventually(async () => assert.deepEqual(await episodeTexts(server, user), texts));
}
