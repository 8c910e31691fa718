import { accessSync, constants } from "node:fs";
import { dirname, join } from "node:path";
import { readKeys } from "../../../../store/keys/key_file.ts";
import { isLoopback } from "../../../http/origin_guard.ts";
import { loadSettings, readToml } from "../../../../support/settings/load.ts";
import type { Settings } from "../../../../support/settings/schema.ts";
import { statOrNull } from "../../../../support/files.ts";
import { connect } from "../../connect.ts";
import { type ConnectOptions, remoteUrlOf, rootOf } from "../../options.ts";
import { findHolder } from "../../root/holder.ts";
import { examine, type Finding, note, ok, problem, type Verdict } from "./finding.ts";
import { examineMemory } from "./memory.ts";
import { examineProviders } from "./providers.ts";

/** Of a server that is named by URL, only what it tells can be checked. A root that does not exist is not made. */
export async function examineAll(options: ConnectOptions): Promise<Finding[]> {
  if (remoteUrlOf(options)) return await examineRunning(options);
  const root = rootOf(options);
  let settings: Settings | undefined;
  const basics = [
    ...await examine("Folder", () => folder(root), "Give a --root that you can write to"),
    ...await examine("Settings", async () => {
      const loaded = await loadSettings(root, Deno.env.toObject());
      await readToml(join(root, "ome.toml"));
      settings = loaded.settings;
      const source = statOrNull(join(root, "everos.toml"))
        ? "everos.toml is sound"
        : "The defaults; `everkeep init` writes them out";
      return loaded.warnings.length > 0 ? loaded.warnings.map((warning) => note(warning)) : [ok(source)];
    }, "`everkeep init --print` shows every setting, explained"),
  ];
  if (!settings || basics.some(({ status }) => status === "problem")) return basics;
  return [
    ...basics,
    ...await examine("Server", () => server(root, settings!.api)),
    ...await examineProviders(settings),
    ...statOrNull(root) ? await examineRunning(options) : [],
  ];
}

async function examineRunning(options: ConnectOptions): Promise<Finding[]> {
  await using client = await connect(options);
  const unreachable = await examine("Memory", () => client.health().then(() => []));
  return unreachable.length > 0 ? unreachable : await examineMemory(client);
}

function folder(root: string): Verdict[] {
  let nearest = root;
  while (!statOrNull(nearest)) nearest = dirname(nearest);
  const { isDirectory, mode } = Deno.statSync(nearest);
  if (!isDirectory) throw new Error(`${nearest} is a file`);
  accessSync(nearest, constants.W_OK);
  if (nearest !== root) return [ok(`${root} will be made when it is first used`)];
  const isShared = Deno.build.os !== "windows" && (mode! & 0o004) !== 0;
  return [isShared ? note(`${root} can be read by every user of this machine`, `chmod 700 ${root}`) : ok(root)];
}

async function server(root: string, { host, port }: Settings["api"]): Promise<Verdict[]> {
  const holder = await findHolder(root);
  if (holder && !holder.borrowed) return [ok(`Running at ${holder.url}`)];
  if (!isLoopback(host)) {
    const hasKeys = readKeys(root).length > 0;
    return [hasKeys ? ok("Not running") : problem(`Serving on ${host} needs a key`, "Run `everkeep keys create`")];
  }
  try {
    Deno.listen({ hostname: host, port }).close();
    return [ok(`Not running; \`everkeep server start\` will serve on port ${port}`)];
  } catch {
    return [note(`Not running, and port ${port} is taken`, "Give `everkeep server start` another --port")];
  }
}
