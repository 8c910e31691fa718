export type Role = "user" | "assistant" | "tool";

export interface ToolCall {
  id: string;
  type: string;
  function: { name: string; arguments: string };
}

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

/** The time that a cell's memories carry: that of its last chat message. */
export function timeOf(messages: readonly Message[]): number {
  const chat = messages.filter(isChat);
  return (chat.length > 0 ? chat : messages).reduce((latest, { timestamp }) => Math.max(latest, timestamp), 0);
}

/** Everything that a message says, its tool calls included. */
export function fullTextOf({ text, toolCalls }: Message): string {
  if (!toolCalls) return text;
  return [text, ...toolCalls.map((call) => `${call.function.name}(${call.function.arguments})`)].join("\n").trim();
}
