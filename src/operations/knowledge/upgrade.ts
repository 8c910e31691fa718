// A document never depends on the model. One that went in while the model was failing is analysed again later.

import { isDeepStrictEqual } from "node:util";
import { documentKind, type Topic, topicKind } from "../../memory/kinds/mod.ts";
import { type Owner, ownerKey, scopeKey } from "../../memory/owner.ts";
import type { Strategy } from "../../ome/strategy.ts";
import { EverkeepError } from "../../support/errors.ts";
import { defineEvent, type EventType } from "../../support/events.ts";
import { onEvent } from "../../support/triggers.ts";
import { labelOfRecord } from "../erasure/journal.ts";
import type { Services } from "../services.ts";
import { analyse, plainAnalysis } from "./analysis.ts";
import { putTopics, reviseDocument } from "./changes.ts";
import { categoriesOf, topicsOf } from "./library.ts";
import { gistOf, type Section } from "./sections.ts";

interface Degraded {
  owner: Owner;
  id: string;
  isTabular: boolean;
  /** The category that it got for want of a choice. Null if one was made. */
  placedIn: string | null;
}

export const documentDegraded: EventType<Degraded> = defineEvent("document.degraded");

/** What someone has tagged, edited or chosen meanwhile stays. */
export const upgradeDocument: Strategy<Degraded, Services> = {
  name: "upgrade_document",
  description: "Gives a document its outline, summaries and category once the model answers",
  triggers: [onEvent(documentDegraded)],
  maxRetries: 3,
  timeoutMs: 0,
  key: ({ owner, id }) => `upgrade:${labelOfRecord(owner, id)}`,
  coalesce: true,
  labels: ({ owner, id }) => ({ scope: scopeKey(owner), owner: ownerKey(owner), session: labelOfRecord(owner, id) }),

  async execute(run, services): Promise<void> {
    const { owner, id, isTabular, placedIn } = run.payload;
    const { reader, writer, clock } = services;
    const library = await reader.open(owner);
    const [document, topics] = [library.get(documentKind, id), topicsOf(library, id)];
    if (!services.chat || !document) return;

    const categories = placedIn === null ? [] : categoriesOf(library);
    const material = {
      title: document.title,
      text: topics.map(({ content }) => content).join(""),
      isTabular,
      categories,
    };
    const plain = await plainAnalysis(material);
    const isUntouched = topics.every(({ tagIds }) => tagIds.length === 0) &&
      isDeepStrictEqual(topics.map(wordingOf), plain.sections.map(wordingOf));
    const sections = isUntouched ? undefined : topics.filter(hasPlainSummary);
    const analysis = await analyse(services, { ...material, sections }, run.signal);
    // Topics that were saved without their outline would no longer be cut anew.
    if (isUntouched && analysis.failure?.retryAfterMs !== undefined) throw analysis.failure;

    // Neither commit is a step: an attempt saves the answers that it got, and the next asks for the rest.
    await writer.commit(owner, async (draft) => {
      const present = (await draft.memory()).get(documentKind, id);
      if (!present) return;
      if (!await draft.unchanged(topicKind, ...topics)) {
        throw new EverkeepError("CONFLICT", "The document was changed meanwhile", { retryAfterMs: 1 });
      }
      const updatedAt = clock.now();
      const isImproved = !isDeepStrictEqual(topics.map(wordingOf), analysis.sections.map(wordingOf));
      if (isUntouched && isImproved) await putTopics(draft, present, analysis.sections, updatedAt);
      for (const [at, topic] of sections?.entries() ?? []) {
        const { summary, labels } = analysis.sections[at];
        if (summary !== topic.summary) await draft.put<Topic>(topicKind, { ...topic, summary, labels, updatedAt });
      }
      const summary = present.summary === plain.summary ? analysis.summary : present.summary;
      if (summary !== present.summary) await draft.put(documentKind, { ...present, summary, updatedAt });
    });

    await writer.commit(owner, async (draft) => {
      const library = await draft.memory();
      const category = categoriesOf(library).find(({ id }) => id === analysis.categoryId);
      if (!category || library.get(documentKind, id)?.categoryId !== placedIn) return;
      await reviseDocument(draft, id, { category_id: category.id }, clock.now());
    });
    if (analysis.failure) throw analysis.failure;
  },
};

function wordingOf({ name, content, summary }: Section): string[] {
  return [name, content, summary];
}

function hasPlainSummary({ name, content, summary }: Topic): boolean {
  return [gistOf(content), name].includes(summary);
}
