import type { z } from "zod";
import type { Access, Grant } from "../memory/grant.ts";
import type { Owner, Scope } from "../memory/owner.ts";
import type { Services } from "./services.ts";
import type { Viewer } from "./views.ts";

/** What a call reads or changes, as far as its input says. */
export interface Reach {
  /** Absent: the whole server. */
  scope?: Scope;
  /** Absent: everything in the scope. */
  owners?: Owner[];
  /** Agents who speak in it. One agent serves many users, so only a key limited to an agent is held to these. */
  agents?: Owner[];
  /** The input does not say, so the operation keeps to `call.grant` itself, and treats the rest as not found. */
  filtered?: boolean;
}

/** What a caller expects, where callers differ. Each is off by default. */
export interface Conventions extends Pick<Viewer, "aliases" | "blankSessions"> {
  /** A flush waits for its episodes, and never answers with a task. */
  flushWaits?: boolean;
  /** Erasing a session keeps the skills learned from it, unless the input says otherwise. */
  keepsSkills?: boolean;
  /** Tasks are listed for the session of that id in every scope. */
  tasksInAnyScope?: boolean;
}

/** One call of an operation, whichever interface it came through. */
export interface Call {
  services: Services;
  requestId: string;
  grant: Grant;
  conventions: Conventions;
}

/** A use case with its contract. It knows nothing of how it is reached. */
export interface Operation<Input = unknown, Output = unknown> {
  summary: string;
  access: Access;
  /** Whatever has expired is erased first. */
  showsConversations?: boolean;
  input: z.ZodType<Input>;
  output: z.ZodType<Output>;
  /** What keys are checked against, in `access/gate.ts`. Without it, the whole server. */
  reach?(input: NoInfer<Input>): Reach;
  run(input: NoInfer<Input>, call: Call): Promise<NoInfer<Output>>;
}

/** Infers the types of `reach` and `run` from the schemas. */
export function defineOperation<Input, Output>(operation: Operation<Input, Output>): Operation<Input, Output> {
  return operation;
}

/** The `reach` of an operation that keeps to the caller's grant itself. */
export function withinGrant(): Reach {
  return { filtered: true };
}

export function viewerOf({ services: { settings, chat }, conventions: { aliases, blankSessions } }: Call): Viewer {
  return { zone: settings.memory.timezone, drawsFacts: chat !== null, aliases, blankSessions };
}
