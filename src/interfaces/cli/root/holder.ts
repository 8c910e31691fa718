// The process that has a root open says so in a file there, for other commands to call it.

import { hostname } from "node:os";
import { dirname, join } from "node:path";
import { stateFolder } from "../../../store/root/places.ts";
import { absent, statOrNull, writeAll } from "../../../support/files.ts";

export interface Holder {
  url: string;
  /** Unlimited, so the file is for its owner's eyes only. */
  key: string;
  /** A command that opened the root for want of a server, and leaves it when one starts. */
  borrowed: boolean;
  machine: string;
}

/** Shows a borrower that its caller can read the root. `Authorization` may hold a narrower key. */
export const HOLDER_KEY_HEADER = "x-everkeep-holder-key";
export const HAND_OVER_PATH = "/hand-over";

function holderPath(root: string): string {
  return join(stateFolder(root), "holder.json");
}

/** The file stays locked while this process lives, so one that a crash left behind is never believed. */
export function announce(root: string, holder: Omit<Holder, "machine">): Disposable {
  const path = holderPath(root);
  const draft = `${path}.${crypto.randomUUID()}`;
  Deno.mkdirSync(dirname(path), { recursive: true });
  const file = Deno.openSync(draft, { read: true, write: true, createNew: true, mode: 0o600 });
  writeAll(file, new TextEncoder().encode(JSON.stringify({ ...holder, machine: hostname() })));
  file.lockSync(false);
  Deno.renameSync(draft, path);
  return {
    [Symbol.dispose](): void {
      if (statOrNull(path)?.ino === file.statSync().ino) Deno.removeSync(path);
      file.close();
    },
  };
}

export async function findHolder(root: string): Promise<Holder | null> {
  const file = await Deno.open(holderPath(root)).catch(absent);
  if (!file) return null;
  if (file.tryLockSync(true)) {
    file.close();
    return null;
  }
  const holder: Holder = await new Response(file.readable).json();
  return holder.machine === hostname() ? holder : null;
}

/** Goes straight to the holder's socket, whatever proxy the environment names. */
export function lineTo(holder: Holder): (request: Request) => Promise<Response> {
  const { hostname, port, host } = new URL(holder.url.replace("//0.0.0.0", "//127.0.0.1").replace("[::]", "[::1]"));
  const proxy = { transport: "tcp" as const, hostname: hostname.replace(/[[\]]/g, ""), port: Number(port || 80) };
  const client = Deno.createHttpClient({ proxy });
  return (request) => {
    const { pathname, search } = new URL(request.url);
    const headers = new Headers(request.headers);
    headers.set(HOLDER_KEY_HEADER, holder.key);
    if (!headers.has("authorization")) headers.set("authorization", `Bearer ${holder.key}`);
    const { method, body, signal } = request;
    return fetch(`http://${host}${pathname}${search}`, { method, headers, body, signal, client });
  };
}
