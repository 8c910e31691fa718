import { type Command, Option } from "commander";
import { DEFAULT_SCOPE } from "../../../memory/owner.ts";
import { createKey, type Key, readKeys, revokeKey } from "../../../store/keys/key_file.ts";
import { EverkeepError } from "../../../support/errors.ts";
import { positiveInteger, rootOf, type RootOptions, withRoot } from "../options.ts";
import { notice, report, table } from "../output.ts";

const LIMITS = ["app", "project", "user", "agent"];

interface CreateOptions extends RootOptions {
  name: string;
  access: Key["grant"]["access"];
  app?: string;
  project?: string;
  allScopes?: boolean;
  user?: string;
  agent?: string;
  rate?: number;
  json?: boolean;
}

export const COMMANDS = { keys: keysCommand };

function keysCommand(command: Command): void {
  createCommand(command);
  listCommand(command);
  revokeCommand(command);
}

function createCommand(command: Command): void {
  withRoot(command.command("create").description("make a key and print it, once"))
    .option("--name <name>", "what it is for", "")
    .addOption(new Option("--access <level>", "what it may do").choices(["read", "write", "admin"]).default("write"))
    .option("--app <id>", "the scope's app (default: default)")
    .option("--project <id>", "the scope's project (default: default)")
    .addOption(new Option("--all-scopes", "every scope, which is an admin key's default").conflicts(LIMITS))
    .option("--user <id>", "limit it to one user")
    .addOption(new Option("--agent <id>", "limit it to one agent").conflicts("user"))
    .option("--rate <requests>", "limit it to this many requests a minute", positiveInteger)
    .option("--json", "print JSON")
    .action(async (options: CreateOptions) => {
      const { name, access, rate: requestsPerMinute = null } = options;
      const grant = { access, ...await limitsOf(options) };
      const key = await createKey(rootOf(options), { name, grant, requestsPerMinute });
      report(options, { ...keyView(key), key: key.secret }, () => key.secret);
      if (!options.json) {
        notice(`Created ${key.id}: ${key.grant.access} access to ${reachOf(key)}. It is not shown again.`);
      }
    });
}

function listCommand(command: Command): void {
  withRoot(command.command("list").description("list the keys, without their secrets"))
    .option("--json", "print JSON")
    .action((options: RootOptions & { json?: boolean }) => {
      const keys = readKeys(rootOf(options));
      const listed = table(["Id", "Name", "Access", "To", "A minute"], keys.map(keyRow));
      report(options, keys.map(keyView), () => keys.length > 0 ? listed : "There are no keys, so none is needed.");
    });
}

function revokeCommand(command: Command): void {
  withRoot(command.command("revoke").description("refuse a key from its next request on"))
    .argument("<id>", "as `keys list` shows it")
    .option("--json", "print JSON")
    .action(async (id: string, options: RootOptions & { json?: boolean }) => {
      await revokeKey(rootOf(options), id);
      report(options, { id, revoked: true }, () => `Revoked ${id}`);
    });
}

async function limitsOf(
  { access, app, project, allScopes, user, agent }: CreateOptions,
): Promise<Omit<Key["grant"], "access">> {
  const id = user ?? agent;
  if (allScopes || (access === "admin" && (app ?? project ?? id) === undefined)) return { scope: null, owner: null };
  const { ownerId, scopeFields } = await import("../../../operations/fields.ts");
  const checks = {
    app: scopeFields.app_id.safeParse(app),
    project: scopeFields.project_id.safeParse(project),
    [user === undefined ? "agent" : "user"]: ownerId.optional().safeParse(id),
  };
  for (const [option, { error }] of Object.entries(checks)) {
    if (error) throw new EverkeepError("INVALID_INPUT", `Cannot use --${option}: ${error.issues[0].message}`);
  }
  return {
    scope: { appId: app ?? DEFAULT_SCOPE.appId, projectId: project ?? DEFAULT_SCOPE.projectId },
    owner: id === undefined ? null : { track: user === undefined ? "agent" : "user", id },
  };
}

function keyRow(key: Key): unknown[] {
  return [key.id, key.name || null, key.revokedAt ? "revoked" : key.grant.access, reachOf(key), key.requestsPerMinute];
}

function reachOf({ grant: { scope, owner } }: Key): string {
  if (!scope) return "every scope";
  return `${owner ? `${owner.track} ${owner.id} in ` : ""}${scope.appId}/${scope.projectId}`;
}

function keyView({ id, name, grant: { access, scope, owner }, requestsPerMinute, createdAt, revokedAt }: Key): object {
  return {
    id,
    name,
    access,
    app_id: scope?.appId ?? null,
    project_id: scope?.projectId ?? null,
    user_id: owner?.track === "user" ? owner.id : null,
    agent_id: owner?.track === "agent" ? owner.id : null,
    requests_per_minute: requestsPerMinute,
    created_at: new Date(createdAt).toISOString(),
    revoked_at: revokedAt && new Date(revokedAt).toISOString(),
  };
}
