// Posts events as Standard Webhooks (https://www.standardwebhooks.com).

import { Buffer } from "node:buffer";
import { createHmac } from "node:crypto";
import {
  type CaseChanged,
  type CellClosed,
  defineEvent,
  defineStrategy,
  type EpisodeWritten,
  EVENTS,
  isEntryId,
  type MemoryRemoved,
  onEvent,
  publicId,
  z,
} from "../src/sdk/strategy.ts";

const TIMEOUT_MS = 15_000;
const OURS = EVENTS.map(({ name }) => name);

const settings = z.strictObject({
  url: z.url({ protocol: /^https?$/ }),
  secret: z.string().regex(/^whsec_[A-Za-z0-9+/]{32,}={0,2}$/, "expected whsec_ and at least 24 bytes in base64"),
  events: z.array(z.string().min(1).refine((name) => !isMisspelt(name), `expected one of ${OURS.join(", ")}`)).min(1),
});

export const webhook = defineStrategy({
  name: "webhook",
  description: "Posts the chosen events to a URL, signed as Standard Webhooks",
  settings,
  triggers: ({ events }) => events.map((name) => onEvent(defineEvent<unknown>(name))),
  // A receiver may be down for a day, and must keep no place from the strategies that make memory.
  maxRetries: 17,
  maxBackoffMs: 6 * 3_600_000,
  pool: "webhooks",

  async execute({ id: runId, event, payload, createdAt, settings: { url, secret }, signal }): Promise<void> {
    const data = OURS.includes(event!) ? dataOf(payload as Payload) : payload;
    const body = JSON.stringify({ type: event, timestamp: new Date(createdAt).toISOString(), data });
    const [id, sentAt] = [`msg_${runId}`, String(Math.floor(Date.now() / 1000))];
    const signature = createHmac("sha256", Buffer.from(secret.replace("whsec_", ""), "base64"))
      .update(`${id}.${sentAt}.${body}`).digest("base64");
    const response = await fetch(url, {
      method: "POST",
      headers: {
        "content-type": "application/json",
        "webhook-id": id,
        "webhook-timestamp": sentAt,
        "webhook-signature": `v1,${signature}`,
      },
      body,
      redirect: "manual",
      signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]),
    }).catch((error) => {
      // The error would name the URL, which often holds a token, and any key can read a run's errors.
      throw new Error(
        error.name === "TimeoutError" ? "The receiver did not answer in time" : "Cannot reach the receiver",
      );
    });
    await response.body?.cancel();
    if (!response.ok) throw new Error(`The receiver answered ${response.status}`);
  },
});

/** A user's own events may have any name, but one that only begins like ours would never come. */
function isMisspelt(name: string): boolean {
  const subjectOf = (event: string): string => event.toLowerCase().split(/[._]/)[0].replace(/s$/, "");
  return !OURS.includes(name) && OURS.map(subjectOf).includes(subjectOf(name));
}

type Payload = Partial<CellClosed & EpisodeWritten & CaseChanged & MemoryRemoved>;

/** One of our events with the names and ids of the HTTP API, so that a receiver can look up what it is told of. */
function dataOf({ owner, session, owners, episodeId, caseId, verbatim, kind, ids }: Payload): object {
  const { appId, projectId } = (owner ?? session)!;
  const idOf = (id: string | undefined): string | undefined =>
    id && isEntryId(publicId(owner!, id)) ? publicId(owner!, id) : id;
  return {
    app_id: appId,
    project_id: projectId,
    ...owner && { [`${owner.track}_id`]: owner.id },
    session_id: session?.id,
    user_ids: owners?.filter(({ track }) => track === "user").map(({ id }) => id),
    episode_id: idOf(episodeId),
    case_id: idOf(caseId),
    verbatim,
    kind,
    ids: ids?.map(idOf),
  };
}
