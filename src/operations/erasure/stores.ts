// Where else than in markdown and the journal the words of a memory can be.

import { ownerKey, type Session, sessionKey } from "../../memory/owner.ts";
import { eraseFromEveros } from "../portability/everos/erase.ts";
import { eraseTransfers } from "../portability/transfers.ts";
import type { Services } from "../services.ts";
import type { Loss } from "./files.ts";
import { uploadMarkOf } from "./journal.ts";
import type { Target } from "./target.ts";

/** What has gone from buffers and markdown. */
export interface Erased {
  target: Target;
  /** One for each holder, if only of a buffer. */
  losses: readonly Loss[];
  sessions: readonly Session[];
  foundAny: boolean;
}

/** Has to be safe to repeat. */
type Erase = (services: Services, erased: Erased) => Promise<void> | void;

/** An erasure's own steps see to it. */
const IN_STEPS = null;
/** It keeps nothing that anyone said. */
const NO_TEXT = null;

/** Every part has to say how it is erased, so that a new store cannot be forgotten. */
const STORES: Record<keyof Services, Erase | null> = {
  async indexes({ indexes }, { losses }): Promise<void> {
    for (const { owner } of losses) await indexes.scrub(owner);
  },

  directory: ({ directory }, { losses }) => directory.forget(losses.map(({ owner }) => owner)),

  uploads({ uploads }, { target, losses, sessions, foundAny }): Promise<void> {
    const owners = losses.filter(({ ids }) => ids === null).map(({ owner }) => ownerKey(owner));
    const touched = foundAny || target.what === "session" || target.what === "owner" ? sessions.map(sessionKey) : [];
    const records = target.what === "records" ? target.ids.map((id) => uploadMarkOf(target.owner, id)) : [];
    return uploads.forget([...owners, ...touched, ...records]);
  },

  /** The root's other files: staged exports, and the databases that EverOS left. */
  async folders({ folders }, erased): Promise<void> {
    const { target: { what, owner }, losses, sessions, foundAny } = erased;
    await eraseTransfers(folders, losses, foundAny ? sessions : []);
    const user = what === "owner" && owner.track === "user" ? owner : null;
    await eraseFromEveros(folders.root, {
      sessions: sessions.filter(({ userId }) => !userId),
      user,
      hasLosses: foundAny,
    });
  },

  database: IN_STEPS,
  reader: IN_STEPS,
  writer: IN_STEPS,
  sessions: IN_STEPS,
  scheduler: IN_STEPS,

  settings: NO_TEXT,
  clock: NO_TEXT,
  keyring: NO_TEXT,
  cascade: NO_TEXT,
  omeFile: NO_TEXT,
  telemetry: NO_TEXT,
  chat: NO_TEXT,
  reranker: NO_TEXT,
  prompts: NO_TEXT,
  parser: NO_TEXT,
  embedder: NO_TEXT,
  backfill: NO_TEXT,
  retention: NO_TEXT,
  exchangeProblems: NO_TEXT,
};

export async function eraseFromStores(services: Services, erased: Erased): Promise<void> {
  for (const erase of Object.values(STORES)) await erase?.(services, erased);
}
