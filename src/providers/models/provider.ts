/** A provider is in use once it has a key, or a URL other than the hosted default. */
export function isConfigured({ api_key, base_url }: { api_key: string; base_url: string }, hostedUrl: string): boolean {
  return api_key !== "" || ![hostedUrl, ""].includes(base_url);
}

export function postJson(url: string, apiKey: string, body: object, signal: AbortSignal): Promise<Response> {
  const headers = { "content-type": "application/json", ...apiKey && { authorization: `Bearer ${apiKey}` } };
  return fetch(url, { method: "POST", headers, body: JSON.stringify(body), signal });
}
