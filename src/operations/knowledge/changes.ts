// Changes to a library's documents, as plans for `MemoryWriter.commit`.

import { posix } from "node:path";
import { documentKind, type KnowledgeDocument, type Topic, topicKind } from "../../memory/kinds/mod.ts";
import type { OwnerMemory } from "../../memory/owner_memory.ts";
import { slug } from "../../memory/text.ts";
import type { Draft } from "../../store/draft.ts";
import { escapeForWindows } from "../../support/paths.ts";
import { datesOf, documentIn, ORIGINAL_FOLDER, topicsOf } from "./library.ts";
import type { Section } from "./sections.ts";
import { FALLBACK_CATEGORY } from "./taxonomy.ts";

export type NewDocument = Pick<
  KnowledgeDocument,
  "id" | "title" | "categoryId" | "summary" | "sourceName" | "sourceType" | "leftOut"
>;

export interface Revision {
  title?: string | null;
  category_id?: string | null;
}

/** Writes a document with its topics in place of any that has its id, and returns its folder. */
export async function putDocument(
  draft: Draft,
  fields: NewDocument,
  sections: Section[],
  now: number,
): Promise<string> {
  const library = await draft.memory();
  const old = library.get(documentKind, fields.id);
  const name = portable(`${slug(fields.title, "doc")}_${fields.id}`);
  const wanted = `${categoryFolder(library, fields.categoryId)}/${name}`;
  const folder = old?.folder.toLowerCase() === wanted.toLowerCase() ? old.folder : wanted;
  const createdAt = old ? datesOf(library, documentKind, old).createdAt : now;
  const document = { tagIds: [], version: 0, ...old, ...fields, folder, createdAt, updatedAt: now };
  if (old && old.folder !== folder) draft.removeFolder(old.folder);
  await putTopics(draft, document, sections, now);
  await draft.put(documentKind, document);
  return folder;
}

export async function putTopics(
  draft: Draft,
  document: KnowledgeDocument,
  sections: Section[],
  now: number,
): Promise<void> {
  for (const { id } of topicsOf(await draft.memory(), document.id)) await draft.remove(topicKind, id);
  for (const topic of topicTree(document, sections, now)) await draft.put(topicKind, topic);
}

function topicTree(document: KnowledgeDocument, sections: Section[], now: number): Topic[] {
  const ancestors: Topic[] = [];
  return sections.map((section, at) => {
    const position = at + 1;
    const parent: Topic | undefined = ancestors[section.depth - 2];
    const topic: Topic = {
      ...section,
      id: `${document.id}_${position}`,
      parentId: document.id,
      file: `${document.folder}/${position}_${slug(section.name, `topic_${position}`)}.md`,
      categoryId: document.categoryId,
      position,
      path: `${parent?.path ?? document.title} > ${section.name}`,
      parentTopicId: parent?.id ?? null,
      childIds: [],
      tagIds: [],
      version: 0,
      createdAt: now,
      updatedAt: now,
    };
    parent?.childIds.push(topic.id);
    return ancestors[section.depth - 1] = topic;
  });
}

/** A new title changes only `index.md`. A new category moves the folder. Returns the fields that really changed. */
export async function reviseDocument(
  draft: Draft,
  id: string,
  revision: Revision,
  now: number,
): Promise<{ fields: string[]; updatedAt: number }> {
  const library = await draft.memory();
  const old = documentIn(library, id);
  const title = revision.title ?? old.title;
  const categoryId = revision.category_id ?? old.categoryId;
  const fields = [...title === old.title ? [] : ["title"], ...categoryId === old.categoryId ? [] : ["category_id"]];
  const { createdAt, updatedAt } = datesOf(library, documentKind, old);
  if (fields.length === 0) return { fields, updatedAt };

  let { folder } = old;
  if (categoryId !== old.categoryId) {
    folder = `${categoryFolder(library, categoryId)}/${posix.basename(old.folder)}`;
    if (folder !== old.folder) draft.moveFolder(old.folder, folder);
    for (const topic of topicsOf(library, id)) {
      const file = `${folder}/${posix.basename(topic.file)}`;
      await draft.put(topicKind, { ...topic, ...datesOf(library, topicKind, topic), categoryId, file });
    }
  }
  await draft.put(documentKind, { ...old, title, categoryId, folder, createdAt, updatedAt: now });
  return { fields, updatedAt: now };
}

/** Gives a document's folder this original in place of any other, or none. */
export async function putOriginal(
  draft: Draft,
  folder: string,
  original: { name: string; bytes: Uint8Array } | null,
): Promise<void> {
  const path = `${folder}/${ORIGINAL_FOLDER}`;
  if (original) await draft.fillFolder(path, original.name, original.bytes);
  else draft.removeFolder(path);
}

/** Never hidden, where it could be taken for one of our files, and never a second spelling of a folder in use. */
function categoryFolder(library: OwnerMemory, categoryId: string): string {
  const name = portable(slug(categoryId.replace(/^[^\p{L}\p{N}]+/u, ""), FALLBACK_CATEGORY));
  const inUse = library.all(documentKind).map(({ folder }) => posix.dirname(folder));
  return inUse.find((other) => other.toLowerCase() === name.toLowerCase()) ?? name;
}

function portable(name: string): string {
  return escapeForWindows(name, (character) => `${character}_`);
}
