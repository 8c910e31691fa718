// Who has what an erasure is after. The catalogue knows, so nobody else's memory is read.

import {
  type AgentCase,
  baseKind,
  caseKind,
  type KnowledgeBase,
  type Skill,
  skillKind,
  type Source,
  sourceKind,
} from "../../memory/kinds/mod.ts";
import { casesBehind } from "../../memory/lineage.ts";
import {
  type Owner,
  ownerKey,
  ownerOfKey,
  type Session,
  sessionKey,
  sessionOfKey,
  sharedSession,
} from "../../memory/owner.ts";
import { unquotingLines } from "../../memory/redaction.ts";
import { filesOfKind } from "../../store/catalogue/catalogue.ts";
import {
  holdersOfSession,
  sessionsHeldBy,
  sessionsWithId,
  usersOwning,
  wasSpokenIn,
} from "../../store/catalogue/holders.ts";
import { tombstonesOf } from "../../store/catalogue/tombstones.ts";
import { salvageRecords } from "../../store/markdown/salvage.ts";
import type { Sql } from "../../store/sql/database.ts";
import { EverkeepError } from "../../support/errors.ts";
import { digest } from "../../support/hash.ts";
import { giveWay } from "../../support/pacing.ts";
import { ownerOfBase } from "../access/base_owner.ts";
import type { Services } from "../services.ts";
import type { Selection } from "./erasure_set.ts";
import { isInSession, type Target } from "./target.ts";

export interface Survey {
  sessions: Session[];
  holders: Owner[];
}

export async function survey(sql: Sql, target: Target): Promise<Survey> {
  if (!("session" in target)) {
    const cells = target.what === "records" ? target.ids : undefined;
    const sessions = target.what === "expired" ? [] : await sessionsHeldBy(sql, ownerKey(target.owner), cells);
    return { sessions, holders: [target.owner] };
  }
  // Naming someone else's session must not reach its cases, uploads or runs.
  if (target.owner) {
    return { sessions: await sessionsWithId(sql, target.session, target.owner), holders: [target.owner] };
  }
  return { sessions: [target.session], holders: (await holdersOfSession(sql, target.session)).map(ownerOfKey) };
}

/**
 * Whose session an id alone means: nobody's if it is a shared one, else that of the only user who has it. A shared one
 * that was lately erased still counts, or a retry of its erasure would take the user's.
 */
export async function ownerOfSessionId(
  { database: { sql }, cascade }: Services,
  session: Session,
): Promise<Owner | null> {
  await cascade.ready;
  const users = await usersOwning(sql, session, 2);
  if (users.length === 0 || await wasSpokenIn(sql, session)) return null;
  if (users.length === 1 && !await tombstonesOf(sql, digest(sessionKey(session)))) return users[0];
  throw new EverkeepError("CONFLICT", `More than one conversation has had session_id '${session.id}'; give user_id`);
}

/** Many users' own sessions have one id, such as `default`, and an agent learns from them all. */
export async function refuseSeveralLessons({ reader }: Services, agent: Owner, id: string): Promise<void> {
  const cases = (await reader.open(agent)).all(caseKind).filter(({ sessionId }) => sessionId === id);
  if (new Set(cases.map(({ ownSession, userIds }) => ownSession ? userIds[0] : null)).size <= 1) return;
  const message = `The agent has cases from more than one conversation with session_id '${id}'; use delete_by_ids`;
  throw new EverkeepError("CONFLICT", message);
}

/** The agents who hold a session, as they do once they have learned from it. */
export async function agentsOf(sql: Sql, session: Session): Promise<Owner[]> {
  return (await holdersOfSession(sql, sharedSession(session))).map(ownerOfKey).filter(({ track }) => track === "agent");
}

/** What is an owner's outside their folder: their knowledge bases, and skills that outlasted a user's sessions. */
export async function possessionsOf(services: Services, target: Target): Promise<{ bases: Owner[]; agents: Owner[] }> {
  const found = { bases: [] as Owner[], agents: [] as Owner[] };
  if (target.what !== "owner" || !["user", "agent"].includes(target.owner.track)) return found;
  const { database: { sql }, folders } = services;
  for (const kind of target.owner.track === "user" ? [baseKind, skillKind] : [baseKind]) {
    for (const { owner, path } of await filesOfKind(sql, target.owner, kind)) {
      await giveWay();
      const folder = folders.find(owner);
      for (const record of folder ? await salvageRecords({ kind, owner, folder, path }) : []) {
        if (kind === skillKind) {
          if ((record as Skill).userIds?.includes(target.owner.id)) found.agents.push(owner);
        } else if (ownerKey(ownerOfBase(folders, owner, record as KnowledgeBase)) === ownerKey(target.owner)) {
          found.bases.push(owner);
        }
      }
    }
  }
  return found;
}

/** Skills that are kept lose the lines that quote the session, which can only be told while its messages are there. */
export async function sparingFor(
  services: Services,
  target: Target,
  { holders }: Survey,
): Promise<Selection["sparing"]> {
  if (target.what !== "session" || !target.keepsSkills) return undefined;
  const { reader, database: { sql } } = services;
  const isFromIt = (record: Source | AgentCase): boolean => isInSession(target, record);
  const users = holders.filter(({ track }) => track === "user");
  const lines: string[] = [];
  for (const agent of await agentsOf(sql, target.session)) {
    const memory = await reader.openChecked(agent);
    const cases = new Set(memory.all(caseKind).filter(isFromIt));
    const skills = memory.all(skillKind).filter((skill) => casesBehind(memory, skill).some((one) => cases.has(one)));
    const said = [];
    for (const holder of skills.length > 0 ? holders : []) {
      said.push((await reader.open(holder)).all(sourceKind).filter(isFromIt));
    }
    for (const skill of skills) {
      lines.push(...unquotingLines(skill, said.flat(), casesBehind(memory, skill).filter((one) => !cases.has(one))));
    }
  }
  return { lines, userIds: users.map(({ id }) => id) };
}

export function distinctSessions(sessions: readonly Session[]): Session[] {
  return [...new Set(sessions.map(sessionKey))].map(sessionOfKey);
}

export function distinctOwners(owners: readonly Owner[]): Owner[] {
  return [...new Set(owners.map(ownerKey))].map(ownerOfKey);
}
