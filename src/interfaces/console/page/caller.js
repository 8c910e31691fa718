// Who is looking, and what they may do.

import { api } from "./api.js";

/** Known before any view is drawn. @type {import("everkeep/client").Output<"whoami">} */
export let caller;

export async function identifyCaller() {
  caller = await api.whoami();
}

export const mayWrite = () => caller.access !== "read";
export const isAdmin = () => caller.access === "admin";
export const isLimitedToScope = () => caller.app_id !== null;
export const isLimitedToOwner = () => caller.user_id !== null || caller.agent_id !== null;
