import { createEmbedder } from "../../../providers/models/embedder.ts";
import { digest } from "../../../support/hash.ts";
import { endsWithin } from "../../../support/pacing.ts";
import { settingsOf } from "../process.ts";
import { announce, HAND_OVER_PATH, HOLDER_KEY_HEADER } from "./holder.ts";

const REQUEST_GRACE_MS = 10_000;

export interface BorrowedRoot extends AsyncDisposable {
  key: string;
}

/**
 * Opens a root in this process, and serves it on a private port to the commands that come meanwhile.
 * It is given back when disposed, or sooner if a server asks for it.
 */
export async function borrowRoot(root: string, embeds: boolean): Promise<BorrowedRoot> {
  await using parts = new AsyncDisposableStack();
  const settings = await settingsOf(root);
  const embedder = parts.adopt(createEmbedder(settings.embedding), (made) => made.close());
  embedder.start();
  // A local model loads in its own thread meanwhile, and takes as long as the server's modules do.
  if (embeds && embedder.isLocal) embedder.encodeQuery("").catch(() => {});
  const [{ openEverkeep, withoutWorkers }, { createHandler }] = await Promise.all([
    import("../../../everkeep.ts"),
    import("../../http/app.ts"),
  ]);
  const everkeep = parts.use(
    await openEverkeep({ root, settings, embedder, ...withoutWorkers(), skipsBackfill: !embeds }),
  );
  const handler = createHandler(everkeep);
  const key = everkeep.keyring.localSecret;
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, (request) => {
    // Nobody asked for a port to be opened, so it is shut to whoever cannot read the root.
    if (digest(request.headers.get(HOLDER_KEY_HEADER) ?? "") !== digest(key)) {
      return new Response(null, { status: 403 });
    }
    if (new URL(request.url).pathname !== HAND_OVER_PATH) return handler(request);
    void giveBack();
    return new Response(null, { status: 202 });
  });
  parts.defer(async () => void await endsWithin(REQUEST_GRACE_MS, server.shutdown()));
  parts.use(announce(root, { url: `http://127.0.0.1:${server.addr.port}`, key, borrowed: true }));

  const running = parts.move();
  let givenBack: Promise<void> | undefined;
  const giveBack = (): Promise<void> => givenBack ??= running.disposeAsync();
  return { key, [Symbol.asyncDispose]: giveBack };
}
