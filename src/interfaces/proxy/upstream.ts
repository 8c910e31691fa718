// The call to the provider. Where it goes and with which key follows from the settings alone.

import { EverkeepError } from "../../support/errors.ts";
import { HOSTED_ANTHROPIC_URL, HOSTED_CHAT_URL, isConfigured, type Settings } from "../../support/settings/schema.ts";
import type { HttpCall } from "../http/route.ts";
import type { Provider } from "./apis.ts";
import { watchClient } from "./hang_ups.ts";

/** Others could carry the caller's credentials or, at a gateway, choose another upstream. */
const SENT_HEADERS =
  /^(accept|user-agent|idempotency-key|traceparent|http-referer|x-title|x-client-request-id|(anthropic|openai|x-stainless)-.+)$/;

/** These describe the provider's connection or site, not its answer. */
const WITHHELD_HEADERS =
  /^(connection|keep-alive|transfer-encoding|content-(length|encoding)|set-cookie|alt-svc|strict-transport-security|access-control-.+)$/;

export interface Upstream {
  /** Paths that come after `/v1` are appended to it. */
  url: string;
  credentials: Record<string, string>;
}

export function upstreamOf(provider: Provider, { proxy, llm }: Settings): Upstream {
  if (provider === "anthropic") {
    const { anthropic_base_url: base_url, anthropic_api_key: api_key } = proxy;
    if (!isConfigured({ base_url, api_key }, HOSTED_ANTHROPIC_URL)) {
      throw unset("anthropic_api_key or anthropic_base_url");
    }
    const url = (base_url || HOSTED_ANTHROPIC_URL).replace(/(\/v1)?\/*$/, "/v1");
    return { url, credentials: api_key ? { "x-api-key": api_key } : {} };
  }
  const [own, extraction] = [proxy.base_url, llm.base_url || HOSTED_CHAT_URL].map((url) => url.replace(/\/+$/, ""));
  const url = own || extraction;
  // A key goes only to the address that it was given for.
  const api_key = proxy.api_key || (url === extraction ? llm.api_key : "");
  if (!isConfigured({ base_url: url, api_key }, HOSTED_CHAT_URL)) throw unset("base_url and api_key");
  return { url, credentials: api_key ? { authorization: `Bearer ${api_key}` } : {} };
}

/** Sends a request on, with `body` in place of its own. If its client hangs up, so do we. */
export async function forward(
  request: Request,
  call: HttpCall,
  path: string,
  body: BodyInit | null,
  { url, credentials }: Upstream,
): Promise<Response> {
  using client = watchClient(request, call.peerPort());
  const headers = [...request.headers].filter(([name]) => SENT_HEADERS.test(name));
  const answer = await fetch(url + path + new URL(request.url).search, {
    method: request.method,
    headers: { ...Object.fromEntries(headers), ...body && { "content-type": "application/json" }, ...credentials },
    body,
    signal: client.signal,
    redirect: "error",
  }).catch((cause) => {
    if (client.signal.aborted) throw new EverkeepError("BAD_REQUEST", "The client hung up", { cause });
    const host = URL.parse(url)?.host;
    const message = `The provider at ${host} does not answer, or redirects; check [proxy] in everos.toml`;
    throw new EverkeepError("EXTERNAL_SERVICE_UNAVAILABLE", message, { cause });
  });
  return new Response(answer.body, {
    status: answer.status,
    headers: [...answer.headers].filter(([name]) => !WITHHELD_HEADERS.test(name)),
  });
}

function unset(keys: string): EverkeepError {
  return new EverkeepError(
    "CAPABILITY_UNAVAILABLE",
    `The proxy has no provider; set ${keys} under [proxy] in everos.toml`,
  );
}
