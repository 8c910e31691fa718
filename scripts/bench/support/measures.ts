// Time, and what a process uses. The latter is read from /proc, and so needs Linux.

import { readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { statOrNull } from "../../../src/support/files.ts";

const TICK_MS = 10;

export interface Usage {
  /** With that of the children that have ended. */
  cpuMs: number;
  residentMb: number;
  peakMb: number;
  descriptors: number;
}

/** Three digits are more than any timing here can vouch for. */
export function rounded(value: number): number {
  return Number(value.toPrecision(3));
}

export function percentile(values: readonly number[], share: number): number {
  return rounded(values.toSorted((a, b) => a - b)[Math.floor(share * (values.length - 1))]);
}

export function spreadOf(waits: readonly number[]): Record<"sent" | "median ms" | "p99 ms" | "longest ms", number> {
  const at = (share: number): number => percentile(waits, share);
  return { sent: waits.length, "median ms": at(0.5), "p99 ms": at(0.99), "longest ms": at(1) };
}

export async function msOf(work: () => Promise<unknown>): Promise<number> {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

/** Sends one request after another until `work` ends, and gives the time that each took. */
export async function waitsDuring(
  work: Promise<unknown>,
  request: (at: number) => Promise<unknown>,
): Promise<number[]> {
  let isOver = false;
  const waits: number[] = [];
  const asking = async (): Promise<void> => {
    for (; !isOver; await sleep(2)) waits.push(await msOf(() => request(waits.length)));
  };
  await Promise.all([work.finally(() => isOver = true), asking()]);
  return waits;
}

export async function until(check: () => Promise<boolean>, everyMs = 100): Promise<void> {
  while (!await check()) await sleep(everyMs);
}

export function usageOf(pid: number): Usage {
  const status = Deno.readTextFileSync(`/proc/${pid}/status`);
  const megabytes = (name: string): number => Math.round(Number(status.split(`${name}:`)[1]?.match(/\d+/)) / 1024);
  const ticks = Deno.readTextFileSync(`/proc/${pid}/stat`).split(") ")[1].split(" ").slice(11, 15);
  return {
    cpuMs: ticks.reduce((sum, count) => sum + Number(count) * TICK_MS, 0),
    residentMb: megabytes("VmRSS"),
    peakMb: megabytes("VmHWM"),
    descriptors: readdirSync(`/proc/${pid}/fd`).length,
  };
}

export function childrenOf(pid: number): number[] {
  return Deno.readTextFileSync(`/proc/${pid}/task/${pid}/children`).split(" ").filter(Boolean).map(Number);
}

/** The size of the files under a folder whose paths match. */
export function bytesUnder(folder: string, pattern: RegExp): number {
  return readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((path) => pattern.test(path))
    .reduce((sum, path) => sum + (statOrNull(join(folder, path))?.size ?? 0), 0);
}
