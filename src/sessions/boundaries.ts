// A session actor's decisions: pure functions of its state, the messages and the time.

import { type BufferedMessage, fullTextOf } from "../memory/message.ts";
import type { Owner, Track } from "../memory/owner.ts";
import { estimateTokens } from "../memory/text.ts";
import type { Settings } from "../support/settings/schema.ts";
import type { Head } from "./history.ts";

/** A cell is judged for a change of topic at this size, and again each time it has grown by a step. */
const MIN_JUDGED = 24;
const JUDGE_STEP = 12;

export type Limits = Settings["boundary_detection"];

/** The stretch of conversation that is still open. */
export interface OpenCell {
  id: string;
  count: number;
  tokens: number;
  users: string[];
  agents: string[];
  lastTimestamp: number;
  /** Tool calls whose results have not come. */
  openCalls: string[];
  /** An agent has called a tool and has not given its answer yet. */
  working: boolean;
}

export interface SessionState {
  cell: OpenCell | null;
  /** Participant groups: the sets of users who have shared a cell since the last flush. */
  groups: string[][];
  /** The users of the last cell that had any. */
  previousUsers: string[];
  /** The user whose own session it is. */
  owner?: string;
  head?: Head;
}

export const NEW_SESSION: SessionState = { cell: null, groups: [], previousUsers: [] };

export interface Holders {
  track: Track;
  ids: string[];
}

/** What one decision does to one cell. */
export interface CellChange {
  id: string;
  /** The position of the first added message. */
  from: number;
  added: BufferedMessage[];
  holders: Holders;
  closed: boolean;
}

export interface Decision {
  state: SessionState;
  cells: CellChange[];
}

export interface Arrival {
  limits: Limits;
  /** Leaves only the hard limits to close a cell. */
  deferred: boolean;
  newCellId(): string;
}

/**
 * A cell belongs to the users who speak in it and to those who have shared a cell with them since the last flush.
 * If no user speaks, it goes to the previous cell's users, or failing any to its agents. In a user's own session it
 * is theirs alone, whoever speaks.
 */
export function holdersOf({ groups, previousUsers, owner }: SessionState, cell: OpenCell): Holders {
  if (owner) return { track: "user", ids: [owner] };
  if (cell.users.length > 0) {
    const companions = groups.filter((group) => group.some((user) => cell.users.includes(user))).flat();
    return { track: "user", ids: [...new Set([...cell.users, ...companions])] };
  }
  return previousUsers.length > 0 ? { track: "user", ids: previousUsers } : { track: "agent", ids: cell.agents };
}

export function receive(initial: SessionState, messages: readonly BufferedMessage[], arrival: Arrival): Decision {
  const cells = new Map<string, CellChange>();
  let state = initial;
  const closeCell = (): void => {
    const { state: after, cells: [closed] } = close(state);
    cells.set(closed.id, { ...closed, ...cells.get(closed.id), closed: true });
    state = after;
  };
  for (const message of messages) {
    if (state.cell && endsBefore(state.cell, message, arrival)) closeCell();
    if (!state.cell) state = { ...state, groups: latestGroups(state.groups, arrival.limits.max_group_size) };
    const cell = withMessage(state.cell ?? emptyCell(arrival.newCellId()), message);
    state = { ...state, cell };
    const { from = cell.count - 1, added = [] } = cells.get(cell.id) ?? {};
    added.push(message);
    cells.set(cell.id, { id: cell.id, from, added, holders: holdersOf(state, cell), closed: false });
    if (isFull(cell, arrival.limits) && cell.openCalls.length === 0 && hasSpeaker(cell)) closeCell();
  }
  return { state, cells: [...cells.values()] };
}

export function close(state: SessionState): Decision {
  const { cell, groups } = state;
  if (!cell) return { state, cells: [] };
  const holders = holdersOf(state, cell);
  // Tool results alone, in a session where nobody has spoken, have no owner yet: they wait for one.
  if (holders.ids.length === 0) return { state, cells: [] };
  const isKnownGroup = groups.some((group) => cell.users.every((user) => group.includes(user)));
  return {
    state: {
      ...state,
      cell: null,
      groups: cell.users.length > 1 && !isKnownGroup ? [...groups, cell.users] : groups,
      previousUsers: holders.track === "user" ? holders.ids : [],
    },
    cells: [{ id: cell.id, from: cell.count, added: [], holders, closed: true }],
  };
}

export function flush(state: SessionState): Decision {
  const decision = close(state);
  return { ...decision, state: { ...decision.state, groups: [] } };
}

/** Closes the open cell after its first `count` messages. Null if that would leave no user's turn, or part a task. */
export function cut(
  state: SessionState,
  messages: readonly BufferedMessage[],
  count: number,
  arrival: Arrival,
): Decision | null {
  if (!(count > 0 && count < messages.length)) return null;
  const head = receive({ ...state, cell: null }, messages.slice(0, count), arrival);
  const { cell } = head.state;
  if (!cell?.users.length || cell.working || cell.openCalls.length > 0) return null;
  const tail = receive(close(head.state).state, messages.slice(count), arrival);
  return { state: tail.state, cells: [...head.cells.map((change) => ({ ...change, closed: true })), ...tail.cells] };
}

/** The session once an owner, or everyone, has left it: later cells are not theirs unless they speak again. */
export function leave(state: SessionState, owner: Owner | null): SessionState {
  const stays = (user: string): boolean => owner !== null && (owner.track !== "user" || user !== owner.id);
  return {
    ...state,
    groups: state.groups.map((group) => group.filter(stays)).filter((group) => group.length > 1),
    previousUsers: state.previousUsers.filter(stays),
  };
}

/** When an open cell closes if nothing more arrives. */
export function idleDeadline({ cell }: SessionState, { limits, deferred }: Arrival, now: number): number | null {
  if (!cell) return null;
  return now +
    Math.round(
      1000 * (deferred || cell.working || cell.openCalls.length > 0 ? limits.long_idle_seconds : limits.idle_seconds),
    );
}

export function isWorthJudging(countBefore: number, count: number): boolean {
  return count >= MIN_JUDGED && Math.floor(count / JUDGE_STEP) > Math.floor(countBefore / JUDGE_STEP);
}

function endsBefore(cell: OpenCell, next: BufferedMessage, { limits, deferred }: Arrival): boolean {
  if (!hasSpeaker(cell)) return false;
  const answersCall = cell.openCalls.includes(next.toolCallId ?? "");
  if (isFull(cell, limits)) return !answersCall;
  if (deferred || cell.working || cell.openCalls.length > 0 || next.role === "tool" || cell.users.length === 0) {
    return false;
  }
  if (Math.abs(next.timestamp - cell.lastTimestamp) > limits.gap_seconds * 1000) return next.role === "user";
  return next.role === "user" && (cell.count >= limits.soft_msg_limit || cell.tokens >= limits.soft_token_limit);
}

function hasSpeaker(cell: OpenCell): boolean {
  return cell.users.length + cell.agents.length > 0;
}

function isFull(cell: OpenCell, limits: Limits): boolean {
  return cell.count >= limits.hard_msg_limit || cell.tokens >= limits.hard_token_limit ||
    cell.users.length > limits.max_group_size;
}

/** A channel that is never flushed would otherwise copy each cell to everyone who ever spoke in it. */
function latestGroups(groups: string[][], maxUsers: number): string[][] {
  const users = new Set<string>();
  const tooOld = groups.findLastIndex((group) => {
    for (const user of group) users.add(user);
    return users.size > maxUsers;
  });
  return groups.slice(tooOld + 1);
}

function emptyCell(id: string): OpenCell {
  return { id, count: 0, tokens: 0, users: [], agents: [], lastTimestamp: 0, openCalls: [], working: false };
}

function withMessage(cell: OpenCell, message: BufferedMessage): OpenCell {
  const { role, senderId, toolCalls, toolCallId } = message;
  const joined = (ids: string[]): string[] => ids.includes(senderId) ? ids : [...ids, senderId];
  const isAnswer = role === "assistant" && !toolCalls;
  const calls = [...cell.openCalls.filter((id) => id !== toolCallId), ...toolCalls?.map(({ id }) => id) ?? []];
  // An assistant may speak while a call is out. Once the user speaks after that, the call was abandoned.
  const openCalls = role === "user" && !cell.working ? [] : calls;
  return {
    id: cell.id,
    count: cell.count + 1,
    tokens: cell.tokens + estimateTokens(fullTextOf(message)),
    users: role === "user" ? joined(cell.users) : cell.users,
    agents: role === "assistant" ? joined(cell.agents) : cell.agents,
    lastTimestamp: message.timestamp,
    openCalls,
    working: role === "user" ? cell.working : !isAnswer,
  };
}
