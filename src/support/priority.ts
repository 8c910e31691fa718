import { constants, getPriority, setPriority } from "node:os";

const NICENESS = 10;

/** Lets requests come first when cores are scarce. On Linux, the id 0 is the calling thread alone. */
export function lowerPriority(processId: number): void {
  setPriority(processId, Math.min(getPriority() + NICENESS, constants.priority.PRIORITY_LOW));
}
