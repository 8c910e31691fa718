// A server that holds one run at each of four moments of a commit, and then pauses its whole process.

import { startServer } from "../../../src/interfaces/http/server.ts";
import { loadSettings } from "../../../src/support/settings/load.ts";

const root = Deno.args[Deno.args.indexOf("--root") + 1];
const unreached = new Set(["run.claimed", "commit.before_intent", "commit.after_intent", "commit.after_file"]);
const woken = Promise.withResolvers<void>();

const { url } = await startServer({
  root,
  settings: (await loadSettings(root, Deno.env.toObject(), { api: { port: 0 } })).settings,
  async probe(point) {
    if (!unreached.delete(point)) return;
    console.error(`holding at ${point}`);
    if (unreached.size === 0) {
      Deno.kill(Deno.pid, "SIGSTOP");
      woken.resolve();
    }
    await woken.promise;
  },
});
console.error(`serving ${root} at ${url}`);
