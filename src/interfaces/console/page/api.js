const KEY_ITEM = "everkeep.key";

export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** Kept only as long as the tab. */
export function useKey(key) {
  sessionStorage.setItem(KEY_ITEM, key);
}

export async function request(method, path, body) {
  const key = sessionStorage.getItem(KEY_ITEM);
  const response = await fetch(path, {
    method,
    headers: key ? { authorization: `Bearer ${key}` } : {},
    body: body instanceof FormData ? body : JSON.stringify(body),
  });
  const reply = response.status === 204 ? {} : await response.json();
  if (!response.ok) throw new ApiError(response.status, reply.error.message);
  return reply.data ?? reply;
}

export function queryOf(values) {
  return new URLSearchParams(Object.entries(values).filter(([, value]) => value !== undefined && value !== ""));
}

export const get = (path, query = {}) => request("GET", `/api/v2${path}?${queryOf(query)}`);
export const post = (path, body = {}) => request("POST", `/api/v2${path}`, body);
export const remove = (path, query = {}) => request("DELETE", `/api/v2${path}?${queryOf(query)}`);

/** For figures that a limited key may not see. */
export function unlessForbidden(error) {
  if (error.status === 403) return null;
  throw error;
}
