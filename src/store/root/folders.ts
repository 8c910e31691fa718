import { basename, dirname, join, relative, sep } from "node:path";
import { type Owner, type Track, TRACKS } from "../../memory/owner.ts";
import { unavailable } from "../../support/errors.ts";
import { entriesOf, hashedPath, isLink, statOrNull, syncFolder } from "../../support/files.ts";
import { digest, randomHex } from "../../support/hash.ts";
import { escapeForWindows, isWithin } from "../../support/paths.ts";
import { stateFolder, transferPath } from "./places.ts";

const TRACK_FOLDERS: Record<Track, string> = {
  user: "users",
  agent: "agents",
  knowledge: "knowledge",
  knowledge_base: "knowledge_bases",
};
/** What we, EverOS and people's tools keep at the top of a root, beside the apps' folders. */
export const RESERVED_NAME =
  /^(\.(index|tmp|lock|git|gitignore|obsidian|trash)|\.(everkeep|keys)\..*|(everos|ome)\.toml)$/i;
const MAX_NAME_BYTES = 240;
/** Holds the true id in a folder whose name is too short for it. */
const ID_FILE = ".id.md";

/**
 * Maps owners to folders. A folder is named by its id, percent-encoded. When that is too long, or a sibling
 * has the same name but for case, it is `<name>~<hash>`, so a root survives a case-insensitive disk.
 */
export class Folders {
  /** Each parent's children, case-folded, as of the parent's mtime. */
  readonly #siblings = new Map<string, { mtime: number | undefined; names: Set<string> }>();

  /** `shared`: other nodes create folders too. */
  constructor(readonly root: string, private readonly shared = false) {}

  get state(): string {
    return stateFolder(this.root);
  }

  /** Where an owner's vectors and snapshot are. */
  cacheOf(ownerKey: string): string {
    return hashedPath(join(this.state, "owners"), ownerKey);
  }

  transfer(name = ""): string {
    return transferPath(this.root, name);
  }

  find(owner: Owner): string | null {
    return segmentsOf(owner).reduce<string | null>((parent, id) => parent && findChild(parent, id), this.root);
  }

  async ensure(owner: Owner): Promise<string> {
    const changed: string[] = [];
    const folder = segmentsOf(owner).reduce((parent, id) => {
      const found = findChild(parent, id);
      if (!found) changed.push(parent);
      return found ?? this.#createChild(parent, id);
    }, this.root);
    await Promise.all(changed.map(syncFolder));
    return folder;
  }

  /** The owner whose folder holds an absolute path, and the path within that folder. */
  locate(path: string): { owner: Owner; path: string } | null {
    const parts = relative(this.root, path).split(sep);
    const track = TRACKS.find((name) => TRACK_FOLDERS[name] === parts[2]);
    const ownerDepth = track === "knowledge" ? 3 : 4;
    if (!track || parts.length < ownerDepth || !isWithin(this.root, path)) return null;
    const [app, project, , id = ""] = parts.slice(0, ownerDepth).map((_, depth) =>
      idOf(join(this.root, ...parts.slice(0, depth + 1)))
    );
    if (app === null || project === null || id === null) return null;
    const appId = app === "default_app" ? "default" : app;
    const projectId = project === "default_project" ? "default" : project;
    return { owner: { appId, projectId, track, id }, path: parts.slice(ownerDepth).join("/") };
  }

  #createChild(parent: string, id: string): string {
    let siblings = this.#siblings.get(parent);
    // Among nodes the parent changes all the time, and listing it for each new owner would take quadratic time.
    if (!siblings || (!this.shared && siblings.mtime !== statOrNull(parent)?.mtime?.getTime())) {
      siblings = { mtime: undefined, names: new Set([...Deno.readDirSync(parent)].map(({ name }) => fold(name))) };
      this.#siblings.set(parent, siblings);
    }
    const plain = plainName(id);
    const name = plain.length <= MAX_NAME_BYTES && this.#mayUse(parent, plain, siblings.names)
      ? plain
      : hashedName(id, plain);
    const child = join(parent, name);
    Deno.mkdirSync(child, { recursive: true });
    if (plain.length > MAX_NAME_BYTES) Deno.writeTextFileSync(join(child, ID_FILE), plain);
    siblings.names.add(fold(name));
    siblings.mtime = statOrNull(parent)?.mtime?.getTime();
    return child;
  }

  /** Nodes that create one folder at once, or two that differ only in case, must agree on which has the plain name. */
  #mayUse(parent: string, name: string, siblings: Set<string>): boolean {
    const isUnlisted = !siblings.has(fold(name));
    if (!this.shared) return isUnlisted;
    const proposal = isUnlisted && !statOrNull(join(parent, name)) ? digest(name) : "taken";
    const question = `${relative(this.root, parent)}/${fold(name)}`;
    return firstAnswer(join(this.state, "names"), question, proposal) === digest(name);
  }
}

/** Every markdown file under a folder, by its relative path with forward slashes. Links are followed, but not in circles. */
export function* markdownFilesIn(folder: string, prefix = ""): Generator<string> {
  const entries = entriesOf(join(folder, prefix)).sort((a, b) => a.name < b.name ? -1 : 1);
  for (const { name, isDirectory, isSymlink } of entries) {
    if (isDirectory || (isSymlink && leadsOnward(join(folder, prefix, name), folder))) {
      yield* markdownFilesIn(folder, `${prefix}${name}/`);
    } else if (name.endsWith(".md")) yield prefix + name;
  }
}

/** Whether a link is to a folder that the way to it from `top` has not been through. */
function leadsOnward(link: string, top: string): boolean {
  if (!statOrNull(link)?.isDirectory) return false;
  const target = Deno.realPathSync(link);
  for (let above = link; above.length > top.length;) {
    if (isWithin(target, Deno.realPathSync(above = dirname(above)))) return false;
  }
  return true;
}

function segmentsOf({ appId, projectId, track, id }: Owner): string[] {
  return [
    appId === "default" ? "default_app" : appId,
    projectId === "default" ? "default_project" : projectId,
    TRACK_FOLDERS[track],
    ...track === "knowledge" ? [] : [id],
  ];
}

/** The name that a new folder gets. It can be copied to any system. */
function plainName(id: string): string {
  return escapeForWindows(encoded(id), percent);
}

/** A folder that another program, or format 1, made may have a name that Windows cannot hold. */
function plainNames(id: string): string[] {
  return [...new Set([plainName(id), encoded(id)])];
}

function encoded(id: string): string {
  if (/^\.{1,2}$/.test(id)) return id.replaceAll(".", percent);
  return encodeURIComponent(id).replace(/[!'()*~]/g, percent).replaceAll("%40", "@").replaceAll("%2B", "+");
}

function percent(character: string): string {
  return `%${character.charCodeAt(0).toString(16).toUpperCase()}`;
}

function hashedName(id: string, plain: string): string {
  return `${plain.slice(0, MAX_NAME_BYTES)}~${digest(id, 12)}`;
}

function fold(name: string): string {
  return name.toLowerCase().replace(/\.+$/, "");
}

function findChild(parent: string, id: string): string | null {
  return plainNames(id).reduce<string | null>((found, plain) => found ?? findNamed(parent, id, plain), null);
}

function findNamed(parent: string, id: string, plain: string): string | null {
  // There it is a device in every folder, which cannot even be asked for its kind.
  if (Deno.build.os === "windows" && fold(plain) === "nul") return null;
  if (plain.length <= MAX_NAME_BYTES && statOrNull(join(parent, plain))?.isDirectory) {
    // A case-insensitive disk answers to any spelling; the real path has the true one.
    const real = basename(Deno.realPathSync(join(parent, plain)));
    if (real === plain || fold(real) !== fold(plain)) return join(parent, plain);
  }
  const hashed = join(parent, hashedName(id, plain));
  if (statOrNull(hashed)) return hashed;
  // A second folder would hide one of the two once the link works again.
  if (plain.length <= MAX_NAME_BYTES && isLink(join(parent, plain))) {
    throw unavailable(`${join(parent, plain)} links to a folder that is gone; bring that back, or remove the link`);
  }
  return null;
}

/** The id that a folder stands for, or null if we would never give an id that name. */
function idOf(folder: string): string | null {
  const name = basename(folder);
  try {
    const [stem, hash] = name.split("~");
    const isCut = hash !== undefined && statOrNull(join(folder, ID_FILE)) !== null;
    const id = decodeURIComponent(isCut ? Deno.readTextFileSync(join(folder, ID_FILE)).trim() : stem);
    return plainNames(id).some((plain) => name === plain || name === hashedName(id, plain)) ? id : null;
  } catch (error) {
    if (error instanceof URIError) return null;
    throw error;
  }
}

/**
 * Settles a question among nodes, for good: the first answer that is proposed is the one that all get. A hard
 * link appears together with its content, so this needs no lock that a paused node could be holding.
 */
function firstAnswer(folder: string, question: string, proposal: string): string {
  const path = hashedPath(folder, question);
  Deno.mkdirSync(dirname(path), { recursive: true });
  const draft = `${path}.${randomHex(8)}`;
  Deno.writeTextFileSync(draft, proposal);
  try {
    Deno.linkSync(draft, path);
  } catch (error) {
    if (!(error instanceof Deno.errors.AlreadyExists)) throw error;
  } finally {
    Deno.removeSync(draft);
  }
  return Deno.readTextFileSync(path);
}
