import { fileURLToPath } from "node:url";

const MAIN = fileURLToPath(new URL("../../main.ts", import.meta.url));

function command(args: string[], env: Record<string, string>, main = MAIN) {
  return new Deno.Command(Deno.execPath(), {
    args: ["run", "-A", main, ...args],
    env,
    stdout: "piped",
    stderr: "piped",
  });
}

export function temporaryRoot() {
  const path = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "everkeep-" }));
  return { path, [Symbol.dispose]: () => Deno.removeSync(path, { recursive: true }) };
}

export async function runCli(args: string[], env: Record<string, string> = {}) {
  const { code, stdout, stderr } = await command(args, env).output();
  return { code, stdout: new TextDecoder().decode(stdout), stderr: new TextDecoder().decode(stderr) };
}

/** A module of ours, quoted for the program of `printedBy`. */
export const sourceUrl = (path: string) => JSON.stringify(import.meta.resolve(`../../src/${path}`));

/** Runs a program in a process of its own, and gives the JSON that it prints. */
export async function printedBy(program: string) {
  const { stdout, stderr, success } = await new Deno.Command(Deno.execPath(), { args: ["eval", program] }).output();
  if (!success) throw new Error(new TextDecoder().decode(stderr));
  return JSON.parse(new TextDecoder().decode(stdout));
}

/** A real server process on a free port. */
export async function spawnServer(root: string, env: Record<string, string> = {}, main?: string) {
  const child = command(["server", "start", "--root", root, "--port", "0"], env, main).spawn();
  const serving = Promise.withResolvers<string>();
  let log = "";
  let url: string | undefined;
  let hasEnded = false;
  const ended = (async () => {
    for await (const text of child.stderr.pipeThrough(new TextDecoderStream())) {
      log += text;
      url ??= /serving .* at (http:[\w/.:]+)/.exec(log)?.[1];
      if (url) serving.resolve(url);
    }
    hasEnded = true;
    serving.reject(new Error(`The server did not start: ${log}`));
    await child.stdout.cancel();
    return await child.status;
  })();
  const stop = (signal: Deno.Signal = "SIGTERM") => {
    if (!hasEnded) child.kill(signal);
    return ended;
  };
  return {
    url: await serving.promise,
    pid: child.pid,
    log: () => log,
    stop,
    [Symbol.asyncDispose]: async () => void await stop("SIGKILL"),
  };
}
