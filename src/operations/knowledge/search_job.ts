import { documentKind, type KnowledgeDocument, type Topic, topicKind } from "../../memory/kinds/mod.ts";
import { prepareQuery, type Query, type Radius, type Searcher } from "../../search/retrieve.ts";

export interface RankedTopic {
  topic: Topic;
  document: KnowledgeDocument;
  score: number;
  /** The chunk that matched. */
  text: string;
  matchedWords: boolean;
}

/** A library's best `depth` topics among those that have all of the tags. */
export async function searchTopics(
  searcher: Searcher,
  { depth, radius, tagIds, ...query }: Query & { depth: number; radius: Radius; tagIds: readonly string[] },
): Promise<{ ranked: RankedTopic[]; notices: string[] }> {
  const { memory: library } = searcher.index;
  const { rank, notices } = await prepareQuery(searcher, query);
  const isTagged = (id: string): boolean => tagIds.every((tagId) => library.get(topicKind, id)?.tagIds.includes(tagId));
  const ranked = rank({ depth, radius, admits: ({ id }) => isTagged(id) }).slice(0, depth)
    .flatMap(({ passage: { id, text }, score, matchedWords }) => {
      const topic = library.get(topicKind, id);
      const document = topic && library.get(documentKind, topic.parentId);
      return document ? { topic, document, score, text, matchedWords } : [];
    });
  return { ranked, notices };
}
