// A root in the form that EverOS 1.5.1 leaves. tests/services/everos checks the same against EverOS itself.

import { dirname, join } from "node:path";
import { DatabaseSync } from "node:sqlite";

type Entry = [id: string, fields: Record<string, string>, sections: Record<string, string>];

function writeEverosLog(root: string, user: string, kind: string, entries: Entry[], count = entries.length) {
  const folder = kind === "episode" ? "episodes" : `.${kind}s`;
  const path = join(root, "default_app", "default_project", "users", user, folder, `${kind}-2026-05-04.md`);
  const body = entries.map(([id, fields, sections]) =>
    `<!-- entry:${id} -->\n## ${id}\n\n**owner_id**: ${user}\n**timestamp**: 2026-05-04T12:00:00+02:00\n` +
    Object.entries(fields).map(([label, value]) => `**${label}**: ${value}\n`).join("") +
    Object.entries(sections).map(([title, text]) => `\n### ${title}\n${text}\n`).join("") + `<!-- /entry:${id} -->\n`
  );
  Deno.mkdirSync(dirname(path), { recursive: true });
  Deno.writeTextFileSync(
    path,
    `---\nid: ${kind}_log_${user}_2026-05-04\ntype: ${kind}_daily\nschema_version: 1\nuser_id: ${user}\ntrack: user\n` +
      `date: '2026-05-04'\nentry_count: ${count}\n---\n${body.join("")}`,
  );
}

/** One episode, of the cell `mc_<user>` in the session `<user>-chat`, and one fact with the same text. */
export function writeEverosMemory(root: string, user: string, text: string, count = 1) {
  const [episode, session_id] = ["ep_20260504_00000001", `${user}-chat`];
  writeEverosLog(root, user, "episode", [[episode, { session_id, parent_id: `mc_${user}` }, { Content: text }]], count);
  writeEverosLog(root, user, "atomic_fact", [
    ["af_20260504_00000001", { parent_type: "episode", parent_id: episode }, { Fact: text }],
  ]);
}

/** Each table gets the columns of its first row. */
export function writeSystemDb(root: string, tables: Record<string, Record<string, unknown>[]>) {
  Deno.mkdirSync(join(root, ".index", "sqlite"), { recursive: true });
  using database = new DatabaseSync(join(root, ".index", "sqlite", "system.db"));
  for (const [table, rows] of Object.entries(tables)) {
    for (const given of rows) {
      const row = { created_at: "2026-05-04 10:00:00.000000", app_id: "default", project_id: "default", ...given };
      const values = Object.values(row).map((value) =>
        value && typeof value === "object" ? JSON.stringify(value) : value
      );
      database.exec(`create table if not exists ${table} (${Object.keys(row)})`);
      database.prepare(`insert into ${table} (${Object.keys(row)}) values (${values.map(() => "?")})`).run(...values);
    }
  }
}
