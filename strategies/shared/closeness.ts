import { addScaled, type Cluster, dot, type MemoryRecord, normalized } from "../../src/sdk/strategy.ts";

/** A cluster's mean is taken over its latest members, so that a large one costs no more than a small one. */
const MEMBERS_IN_MEAN = 16;

/** The members whose vectors `byCloseness` looks at. */
export function idsInMeans(clusters: Cluster<MemoryRecord>[]): string[] {
  return clusters.flatMap(({ members }) => members.slice(-MEMBERS_IN_MEAN).map(({ id }) => id));
}

/** Clusters by the cosine of their mean to a record, closest first. Without vectors they keep their order, at 0. */
export function byCloseness<Member extends MemoryRecord>(
  clusters: Cluster<Member>[],
  id: string,
  vectors: Map<string, Float32Array>,
): (Cluster<Member> & { cosine: number })[] {
  const target = vectors.get(id) ?? new Float32Array();
  const none = new Float32Array(target.length);
  return clusters.map((cluster) => {
    const sum = new Float32Array(target.length);
    for (const member of cluster.members.slice(-MEMBERS_IN_MEAN)) addScaled(sum, vectors.get(member.id) ?? none, 1);
    return { ...cluster, cosine: dot(normalized(sum), target) };
  }).sort((a, b) => b.cosine - a.cosine);
}
