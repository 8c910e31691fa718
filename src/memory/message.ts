/** The first instant that has a four-digit year in every time zone. */
export const EARLIEST_TIMESTAMP = Date.UTC(1000, 0, 2);
/** A later time is a slip, such as a digit too many. */
const LATEST_PLAUSIBLE = Date.UTC(2100, 0);

export type Role = "user" | "assistant" | "tool";

export interface ToolCall {
  id: string;
  type: string;
  function: { name: string; arguments: string };
}

/** The caller's own labels for a message. */
export type Metadata = Record<string, string | number | boolean>;

/** A message as it is kept: attachments read into `text`, credentials masked. */
export interface Message {
  /** Unique in its session: the caller's `message_id`, or one that we made. */
  messageId: string;
  /** A hash of the message as it was sent, by which a resend is known. */
  fingerprint: string;
  sessionId: string;
  senderId: string;
  senderName: string | null;
  role: Role;
  timestamp: number;
  text: string;
  toolCalls: ToolCall[] | null;
  toolCallId: string | null;
  /** Its session is its holder's own. */
  ownSession?: boolean;
  /** Knows a message without a `message_id` when an app sends its history again: see `sessions/history.ts`. */
  historyHash?: string;
  metadata?: Metadata;
  /** From then on it is not served, and is erased. */
  expiresAt?: number;
}

/** A message in the journal. Content items are shown while it is buffered, and only their text is kept afterwards. */
export interface BufferedMessage extends Message {
  items?: Record<string, unknown>[];
}

/** Whether a person or an assistant said it, as opposed to tool traffic. */
export function isChat(message: Message): boolean {
  return message.role !== "tool" && (message.toolCalls === null || message.text !== "");
}

export function speakerOf(message: Message): string {
  return message.senderName || message.senderId;
}

/** Users and assistants in order of first appearance. */
export function sendersOf(messages: readonly Message[]): string[] {
  return [...new Set(messages.filter(({ role }) => role !== "tool").map(({ senderId }) => senderId))];
}

/** The time that a cell's memories carry: that of its last chat message. One absurd time does not move the rest. */
export function timeOf(messages: readonly Message[]): number {
  const plausible = messages.filter(({ timestamp }) => timestamp < LATEST_PLAUSIBLE);
  const dating = [plausible.filter(isChat), plausible, messages.filter(isChat)].find(({ length }) => length > 0);
  return (dating ?? messages).reduce((latest, { timestamp }) => Math.max(latest, timestamp), EARLIEST_TIMESTAMP);
}

/** Everything that a message says, its tool calls included. */
export function fullTextOf({ text, toolCalls }: Message): string {
  if (!toolCalls) return text;
  return [text, ...toolCalls.map((call) => `${call.function.name}(${call.function.arguments})`)].join("\n").trim();
}
