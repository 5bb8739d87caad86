// Calls to the server. Addresses are relative to this file, so the console works below any path prefix.

import { askForKey, currentKey } from "./key.js";

class Failure extends Error {
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

export const call = (tool, given, signal) => post(`../v1/${tool}`, given, signal);

export const entryText = (given, signal) => post("text", given, signal);

async function post(path, given, signal) {
  const key = currentKey();
  const response = await fetch(new URL(path, import.meta.url), {
    method: "POST",
    headers: { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key}` }) },
    body: JSON.stringify(given),
    signal,
  }).catch(() => null);
  const body = await response?.json().catch(() => null);
  signal?.throwIfAborted();
  if (!response) throw new Failure("unavailable", "the server cannot be reached; check that it is running");
  if (response.ok && body) return body;
  // A gateway in front of the brain answers in its own words, or in HTML.
  const { code = "unavailable", message = `the reply (HTTP ${response.status}) was not the brain's` } =
    body?.error ?? {};
  if (response.status === 401) {
    const replaced = currentKey() && currentKey() !== key;
    if (replaced || (await askForKey(message))) return post(path, given, signal);
  }
  throw new Failure(code, message);
}
