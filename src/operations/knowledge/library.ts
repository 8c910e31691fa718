// Reading a library: a scope's knowledge space, or a knowledge base.

import { join } from "node:path";
import {
  type Category,
  type Dated,
  DATES_ID,
  datesKind,
  documentKind,
  type Kind,
  type KnowledgeDocument,
  type MemoryRecord,
  TAXONOMY_ID,
  taxonomyKind,
  type Topic,
  topicKind,
} from "../../memory/kinds/mod.ts";
import type { OwnerMemory } from "../../memory/owner_memory.ts";
import { EverkeepError } from "../../support/errors.ts";
import { namesIn } from "../../support/files.ts";

export const ORIGINAL_FOLDER = "_original";

export function notFound(thing: string, id: string): EverkeepError {
  return new EverkeepError("NOT_FOUND", `There is no ${thing} '${id}'`);
}

export function documentIn(library: OwnerMemory, id: string): KnowledgeDocument {
  const document = library.get(documentKind, id);
  if (!document) throw notFound("document", id);
  return document;
}

/** A document's topics, depth first. */
export function topicsOf(library: OwnerMemory, documentId: string): Topic[] {
  return library.childrenOf(topicKind, documentId).sort((a, b) => a.position - b.position);
}

export function topicCount(library: OwnerMemory, documentId: string): number {
  return library.childrenOf(topicKind, documentId).length;
}

/** In a knowledge base the first topic stands for the whole document. It has no file and no content. */
export function topicsWithRoot(library: OwnerMemory, document: KnowledgeDocument): Topic[] {
  const { id, title, categoryId, summary, tagIds, version } = document;
  const topics = topicsOf(library, id);
  const root: Topic = {
    ...{ id: `${id}_0`, parentId: id, file: "", position: 0, depth: 0, parentTopicId: null },
    ...{ name: title, path: title, categoryId, summary, tagIds, version, labels: [], content: "" },
    childIds: topics.filter(({ depth }) => depth === 1).map((topic) => topic.id),
    ...datesOf(library, documentKind, document),
  };
  return [root, ...topics];
}

export function topicIn(library: OwnerMemory, documentId: string, id: string): Topic {
  const topic = topicsWithRoot(library, documentIn(library, documentId)).find((topic) => topic.id === id);
  if (!topic) throw notFound("topic", id);
  return topic;
}

/** Those of all its topics. */
export function tagsOf(library: OwnerMemory, document: KnowledgeDocument): string[] {
  return [...new Set([document, ...topicsOf(library, document.id)].flatMap(({ tagIds }) => tagIds))];
}

/** The topics that have all of these tags, oldest document first. */
export function topicsTagged(library: OwnerMemory, tagIds: readonly string[]): Topic[] {
  return sorted(library, documentsOf(library), "created_at", "asc")
    .flatMap((document) => topicsWithRoot(library, document))
    .filter((topic) => tagIds.every((id) => topic.tagIds.includes(id)));
}

/** A file that does not say when it was made is as old as it was when we first saw its document. */
export function datesOf<T extends MemoryRecord & Dated>(
  library: OwnerMemory,
  kind: Kind<T>,
  record: T,
): { createdAt: number; updatedAt: number } {
  const noted = library.get(datesKind, DATES_ID)?.times[record.parentId ?? record.id];
  const written = noted ?? library.originOf(kind, record.id)?.updatedAt ?? 0;
  return { createdAt: record.createdAt ?? written, updatedAt: record.updatedAt ?? written };
}

export function categoriesOf(library: OwnerMemory): Category[] {
  return library.get(taxonomyKind, TAXONOMY_ID)?.categories ?? [];
}

export function categoryIn(library: OwnerMemory, id: string): Category {
  const category = categoriesOf(library).find((category) => category.id === id);
  if (!category) throw notFound("category", id);
  return category;
}

/** Every document, or those of one category. */
export function documentsOf(library: OwnerMemory, categoryId?: string): KnowledgeDocument[] {
  return library.all(documentKind).filter((document) => categoryId === undefined || document.categoryId === categoryId);
}

export type DocumentOrder = "created_at" | "updated_at" | "title";

export function sorted(
  library: OwnerMemory,
  documents: KnowledgeDocument[],
  by: DocumentOrder,
  order: "asc" | "desc",
): KnowledgeDocument[] {
  const timeOf = (document: KnowledgeDocument): number =>
    datesOf(library, documentKind, document)[by === "created_at" ? "createdAt" : "updatedAt"];
  const ascending = documents.toSorted((a, b) =>
    (by === "title" ? a.title.localeCompare(b.title, "en") : timeOf(a) - timeOf(b)) || (a.id < b.id ? -1 : 1)
  );
  return order === "asc" ? ascending : ascending.reverse();
}

/** The absolute path of the file that was uploaded, if it was kept. */
export async function originalIn(documentFolder: string): Promise<string | null> {
  const folder = join(documentFolder, ORIGINAL_FOLDER);
  const name = (await namesIn(folder)).find((name) => !name.startsWith("."));
  return name ? join(folder, name) : null;
}
