import { defineEvent, type EventType } from "../support/events.ts";
import type { Owner, Session } from "./owner.ts";

export interface CellClosed {
  session: Session;
  cellId: string;
  owners: Owner[];
}

export interface CellGrew {
  session: Session;
  cellId: string;
}

export interface EpisodeWritten {
  owner: Owner;
  episodeId: string;
}

/** A cell is complete. Its messages are in the journal until its episodes are written. */
export const cellClosed: EventType<CellClosed> = defineEvent("cell.closed");

/** An open cell has grown enough to be worth judging for a change of topic. */
export const cellGrew: EventType<CellGrew> = defineEvent("cell.grew");

export const episodeWritten: EventType<EpisodeWritten> = defineEvent("episode.written");
