// A user's strategy as a program: its modules, its packages, and the command that runs it with what it was granted.

import { dirname, join, parse, relative, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import type { Confinement } from "../support/confined/process.ts";
import { stampAt } from "../support/files.ts";
import { DENO_CONFIG } from "../support/packages.ts";
import { scratchFolder } from "../support/scratch.ts";
import type { Grants } from "./overrides.ts";

/** A compiled binary takes no permission flags, so it needs a Deno beside it. */
const DENO = Deno.build.standalone ? "deno" : Deno.execPath();
const HOME = dirname(DENO_CONFIG);
/** Importing any other kind of file is reading it, which takes a grant. */
const CODE = /\.[cm]?[jt]sx?$/;

export interface Launch extends Confinement {
  /** For when the process has ended. */
  cleanUp(): void;
}

/** Each file with its stamp when it was read, or null if it was missing. */
export type Stamps = Map<string, string | null>;

interface ModuleGraph {
  modules: { specifier: string; error?: string }[];
}

/** One version of a strategy's file and of those that it imports. It can be run after they have changed. */
export class StrategyFile {
  private constructor(
    private readonly path: string,
    private readonly sources: Map<string, { stamp: string | null; bytes: Uint8Array }>,
    /** Ours, with the strategy's packages added. */
    private readonly lock: string,
  ) {}

  /** Runs none of its code, and fetches the packages that it imports. `stamps` is filled even if this fails. */
  static async read(path: string, stamps: Stamps, signal: AbortSignal): Promise<StrategyFile> {
    stamps.set(path, stampAt(path));
    if (stamps.get(path) === null) throw new Error(`there is no file ${path}`);
    using scratch = scratchFolder();
    const folder = scratch.path;
    writeProject(folder, await Deno.readTextFile(join(HOME, "deno.lock")));
    const args = ["info", "--json", "--quiet", "--config", join(folder, "deno.json"), path];
    const { success, stdout, stderr } = await new Deno.Command(DENO, { args, env: { NO_COLOR: "1" }, signal })
      .output();
    if (!success) throw new Error(new TextDecoder().decode(stderr).replace(/^error: /, ""));
    const { modules }: ModuleGraph = JSON.parse(new TextDecoder().decode(stdout));
    const files = modules.filter(({ specifier }) => specifier.startsWith("file:"))
      .map(({ specifier }) => fileURLToPath(specifier)).filter((file) => !file.startsWith(join(HOME, "src")));
    for (const file of files) stamps.getOrInsert(file, stampAt(file));
    const broken = modules.find(({ error }) => error);
    if (broken) throw new Error(broken.error);
    const sources = files.filter((file) => CODE.test(file))
      .map((file) => [file, { stamp: stamps.get(file)!, bytes: Deno.readFileSync(file) }] as const);
    return new StrategyFile(path, new Map(sources), await Deno.readTextFile(join(folder, "deno.lock")));
  }

  /** `module` gets the strategy's URL. Granted paths are relative to `base`. */
  launch(module: URL, grants: Grants, base: string): Launch {
    const { path: folder, [Symbol.dispose]: cleanUp } = scratchFolder();
    const isAsRead = this.sources.entries().every(([file, { stamp }]) => stampAt(file) === stamp);
    const placeOf = (file: string): string => isAsRead ? file : join(folder, "copy", relative(parse(file).root, file));
    for (const [file, { bytes }] of isAsRead ? [] : this.sources) {
      Deno.mkdirSync(dirname(placeOf(file)), { recursive: true });
      Deno.writeFileSync(placeOf(file), bytes);
    }
    const paths = (granted: string[] = []): string[] => granted.map((path) => resolve(base, path));
    writeProject(folder, this.lock, {
      read: [join(HOME, "src"), ...this.sources.keys().map(placeOf), ...paths(grants.allow_read)],
      write: paths(grants.allow_write),
      net: grants.allow_net ?? [],
      // Other variables read as unset, since packages probe for many.
      env: { allow: grants.allow_env ?? [], ignore: true },
    });
    const flags = ["--quiet", "--cached-only", "--permission-set", "--config", join(folder, "deno.json")];
    const argument = pathToFileURL(placeOf(this.path)).href;
    return {
      module,
      argument,
      deno: { command: DENO, flags },
      maxMemoryMb: grants.max_memory_mb,
      mayPrint: true,
      cleanUp,
    };
  }
}

/**
 * Our import map, so that "everkeep/strategy" resolves anywhere, and a lock file that may be added to. Deno would resolve
 * every package afresh, from the registry, if the overrides were missing or if the map named a file of another package.
 */
function writeProject(folder: string, lock: string, granted: object = {}): void {
  const { imports, unstable, nodeModulesDir } = JSON.parse(Deno.readTextFileSync(DENO_CONFIG));
  for (const name in imports) {
    const { href, protocol } = new URL(imports[name], pathToFileURL(DENO_CONFIG));
    if (protocol === "file:") imports[name] = `data:text/javascript,${encodeURIComponent(`export * from "${href}"`)}`;
  }
  const { overrides } = JSON.parse(Deno.readTextFileSync(join(HOME, "package.json")));
  Deno.writeTextFileSync(join(folder, "package.json"), JSON.stringify({ overrides }));
  const permissions = { default: granted };
  Deno.writeTextFileSync(join(folder, "deno.json"), JSON.stringify({ imports, unstable, nodeModulesDir, permissions }));
  Deno.writeTextFileSync(join(folder, "deno.lock"), lock);
}
