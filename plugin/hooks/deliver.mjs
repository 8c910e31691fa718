// Empties the outbox once Claude Code has ended, when that took longer than it waits for a hook.

import { deliver } from "../lib/outbox.mjs";

await deliver(AbortSignal.timeout(60_000));
