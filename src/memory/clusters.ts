import { randomHex } from "../support/hash.ts";
import { type Kind, type LogKind, type LogRecord, type Receipt, receiptKind, type Unsaved } from "./kinds/mod.ts";
import type { OwnerMemory } from "./owner_memory.ts";

/** Episodes on one subject, or cases of one kind of task. Each member's receipt names it; it has no other record. */
export interface Cluster<Member> {
  id: string;
  /** Oldest first, without those that were removed or merged away. */
  members: Member[];
}

export function clusterIdOf(memory: OwnerMemory, memberId: string): string | undefined {
  return memory.childrenOf(receiptKind, memberId).find(({ work }) => work === "cluster")?.uses[0];
}

/** The cluster with the newest member comes first. */
export function clustersOf<Member extends LogRecord>(memory: OwnerMemory, kind: LogKind<Member>): Cluster<Member>[] {
  const live = memory.all(kind as Kind<Member>).filter(({ deprecatedBy }) => deprecatedBy === null);
  const grouped = Map.groupBy(live.sort((a, b) => b.timestamp - a.timestamp), ({ id }) => clusterIdOf(memory, id));
  return [...grouped].flatMap(([id, members]) => id ? { id, members: members.reverse() } : []);
}

export function newClusterId(): string {
  return `cl_${randomHex(12)}`;
}

export function membership({ id, timestamp }: LogRecord, clusterId: string): Unsaved<Receipt> {
  return { work: "cluster", parentId: id, timestamp, basis: "", made: [], uses: [clusterId] };
}
