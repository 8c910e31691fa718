// One turn of an app's chat, with memory around it: recall before the model is asked, and store once it has answered.
// Neither may fail the chat, so what goes wrong is logged and shown in `/health`.

import { setImmediate } from "node:timers/promises";
import type { Session } from "../../memory/owner.ts";
import { clip, withoutRecalledContext } from "../../memory/text.ts";
import { perform } from "../../operations/access/gate.ts";
import { addMessages } from "../../operations/adding/add_messages.ts";
import type { NewMessage } from "../../operations/adding/incoming_messages.ts";
import type { Call } from "../../operations/operation.ts";
import { recall } from "../../operations/reading/recall.ts";
import { messageOf } from "../../support/errors.ts";
import { log } from "../../support/log.ts";
import { endsWithin } from "../../support/pacing.ts";
import { explainStorage } from "../../support/storage_failure.ts";
import { validate } from "../../support/validation.ts";
import { Conversion, MAX_HISTORY, messageSchema } from "../dialects/message_formats.ts";

const RECALL_PATIENCE_MS = 3000;
/** An answer ends only once it is stored, so that the next request finds it, unless reading attachments takes longer. */
const STORE_PATIENCE_MS = 1000;
const QUERY_CHARACTERS = 8000;

export interface Speakers {
  /** A user's own. */
  session: Session & { userId: string };
  assistantId?: string;
}

export class Exchange {
  readonly #conversion: Conversion;
  /** What each of the request's messages became, by its position. */
  readonly #converted = new Map<number, NewMessage[]>();

  /** `sent` is the request's messages, in any form that `add` takes. */
  constructor(
    private readonly call: Call,
    private readonly speakers: Speakers,
    private readonly sent: readonly unknown[],
  ) {
    const { session: { id, userId }, assistantId } = speakers;
    const zone = call.services.settings.memory.timezone;
    this.#conversion = new Conversion({ session_id: id, user_id: userId, agent_id: assistantId }, {
      zone,
      tolerant: true,
    });
  }

  /** The context for the user's last turn, and that turn's position. Null if there is nothing to add. */
  async recall(): Promise<{ context: string; position: number } | null> {
    const { appId, projectId, userId } = this.speakers.session;
    const turnAt = (at: number): NewMessage[] => this.#messagesAt(at).filter(({ role }) => role === "user");
    const position = this.sent.findLastIndex((_, at) => turnAt(at).length > 0);
    const query = position < 0 ? "" : clip(turnAt(position).map(textOf).join("\n").trim(), QUERY_CHARACTERS);
    if (!query) return null;
    // Another thread embeds it while this one reads the rest of the history.
    this.call.services.indexes.expect(query);
    await setImmediate();
    let context = "";
    await this.#attempt("recall", async () => {
      const input = validate(recall.input, {
        ...{ app_id: appId, project_id: projectId, user_id: userId },
        query,
        max_tokens: this.call.services.settings.proxy.max_tokens,
        in_prompt: this.#history().slice(-MAX_HISTORY).map(textOf),
      });
      const work = perform(recall, input, this.call).then((recalled) => context = recalled.context);
      if (!await endsWithin(RECALL_PATIENCE_MS, work)) throw new Error(`It took over ${RECALL_PATIENCE_MS} ms`);
    });
    return context ? { context, position } : null;
  }

  /** Stores whatever is new of the history, and the model's answer, which `readAnswer` gives as messages. */
  async store(readAnswer: () => unknown[]): Promise<void> {
    const storing = this.#attempt("store", async () => {
      // An app may not send an answer's id back, and some providers give every answer the same one.
      const answer = readAnswer().flatMap((message, at) => this.#convert(message, this.sent.length + at))
        .map((message) => ({ ...message, preferredId: undefined }));
      const messages = [...this.#history(), ...answer];
      await addMessages(this.call, { session: this.speakers.session, messages, queued: true });
    });
    await endsWithin(STORE_PATIENCE_MS, storing);
  }

  #history(): NewMessage[] {
    return this.sent.flatMap((_, at) => this.#messagesAt(at));
  }

  #messagesAt(position: number): NewMessage[] {
    if (position < this.sent.length - MAX_HISTORY) return [];
    return this.#converted.getOrInsertComputed(position, () => this.#convert(this.sent[position], position));
  }

  /** The provider is the judge of a request, so a message that we cannot read is only left out of memory. */
  #convert(message: unknown, position: number): NewMessage[] {
    try {
      return this.#conversion.convert(validate(messageSchema, message, ["messages", String(position)]), position);
    } catch (error) {
      log.with({ request_id: this.call.requestId }).warn`A message of a chat is not remembered: ${messageOf(error)}`;
      return [];
    }
  }

  async #attempt(step: "recall" | "store", work: () => Promise<void>): Promise<void> {
    const { requestId, services: { exchangeProblems } } = this.call;
    try {
      await work();
      exchangeProblems.delete(step);
    } catch (error) {
      const outcome = step === "recall" ? "A chat went on without its memories" : "A chat's exchange was not stored";
      const cause = messageOf(explainStorage(error));
      exchangeProblems.set(step, `${outcome}: ${cause}`);
      log.with({ request_id: requestId }).error`${outcome}: ${cause}`;
    }
  }
}

function textOf({ content }: NewMessage): string {
  const text = typeof content === "string" ? content : content.flatMap(({ text }) => text ?? []).join("\n");
  return withoutRecalledContext(text).trim();
}
