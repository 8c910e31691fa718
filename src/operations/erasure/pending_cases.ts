// An agent's cases are drawn from its users' conversations, some time after they end. Those conversations stay when
// the agent is erased, so the ones that are still on their way are marked as not to be learned from.

import type { EpisodeChanged } from "../../memory/events.ts";
import type { Message } from "../../memory/message.ts";
import { type Owner, scopeKey, type Session } from "../../memory/owner.ts";
import type { Services } from "../services.ts";
import { barLessons } from "../../sessions/tombstones.ts";
import { withSessionId } from "../../store/catalogue/holders.ts";
import type { Sql } from "../../store/sql/database.ts";
import { takesWholeSessions, type Target } from "./target.ts";

export async function barPendingCases({ database, clock }: Services, target: Target): Promise<void> {
  if (target.owner?.track !== "agent" || !takesWholeSessions(target)) return;
  const agent = target.owner;
  const session = target.what === "session" ? target.session : null;
  await database.write(async ({ sql }) => {
    const pending = {
      messages: await bufferedMessagesOf(sql, agent, session),
      episodes: await episodesUnderWay(sql, agent),
    };
    await barLessons(sql, agent, session?.id ?? null, pending, clock.now());
  });
}

async function bufferedMessagesOf(sql: Sql, agent: Owner, session: Session | null): Promise<Message[]> {
  const cells = sql.selectFrom("cell_owners").select("cell");
  const scope = scopeKey(agent);
  const rows = await sql.selectFrom("cell_messages").select("body").where("body", "like", '%"role":"assistant"%').where(
    "cell",
    "in",
    session
      ? cells.where(withSessionId(session))
      : cells.where("session", ">", `${scope}/`).where("session", "<", `${scope}0`),
  ).execute();
  return rows.map(({ body }): Message => JSON.parse(body)).filter(({ senderId }) => senderId === agent.id);
}

async function episodesUnderWay(sql: Sql, agent: Owner): Promise<EpisodeChanged[]> {
  const runs = await sql.selectFrom("runs").select("payload").distinct().where("finished_at", "is", null)
    .where("scope", "=", scopeKey(agent)).execute();
  return runs.map(({ payload }) => JSON.parse(payload)).filter((payload) => payload?.owner && payload.episodeId);
}
