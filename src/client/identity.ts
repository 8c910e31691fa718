export const DEFAULT_USER = "default-user";

/** The agent id under which a user's assistant learns, unless one is given. */
export function assistantOf(userId: string): string {
  return `assistant-${userId}`;
}
