// What the running parts say of themselves.

import type { Client } from "../../../../client/mod.ts";
import { counted } from "../../output.ts";
import { examine, type Finding, note, ok, problem, type Verdict } from "./finding.ts";

const FILES_SHOWN = 10;

export async function examineMemory(client: Client): Promise<Finding[]> {
  return [...await examine("Files", () => files(client)), ...await examine("Work", () => work(client))];
}

async function files(client: Client): Promise<Verdict[]> {
  const { records, problems, failures, damaged_files, pending_vectors } = await client.cascadeStatus({ wait: true });
  const kept = `${counted(records.episode ?? 0, "episode")} and ${counted(records.atomic_fact ?? 0, "fact")}`;
  return [
    ok(damaged_files === 0 ? `${kept}; every file is sound` : `${kept} can be read`),
    ...problems.slice(0, FILES_SHOWN).map(({ file, line, message }) =>
      problem(`${file}, line ${line}: ${message}`, "Mend it in an editor; it is read again as soon as it is saved")
    ),
    ...problems.length > FILES_SHOWN
      ? [problem(`${counted(damaged_files, "file")} in all`, "`everkeep cascade status` lists them")]
      : [],
    ...failures.slice(0, FILES_SHOWN).map((failure) => problem(failure, "Check the permissions and the free space")),
    ...pending_vectors > 0
      ? [note(`${counted(pending_vectors, "passage")} still to embed, found by keyword meanwhile`)]
      : [],
  ];
}

/** Every other part of `/health` that gives a verdict. */
async function work(client: Client): Promise<Verdict[]> {
  const { cascade: _shownUnderFiles, index: _shownUnderEmbedder, ome, ...parts } = await client.health();
  const reasons = Object.values(parts).flatMap((part) => (part as { reasons?: string[] } | null)?.reasons ?? []);
  const remedy = "`everkeep runs --status dead_letter` says why, and `everkeep runs --retry RUN` tries again";
  const problems = [
    ...ome.reasons.map((reason) => problem(reason, ome.dead_letters > 0 ? remedy : undefined)),
    ...reasons.map((reason) => problem(reason)),
  ];
  return problems.length > 0 ? problems : [ok(`Nothing has failed; ${counted(ome.queued + ome.running, "run")} to do`)];
}
