// Calls to the server. Addresses are relative to this file, so the console works below any path prefix.

import { askForKey, currentKey } from "./key.js";

const PATIENCE_SECONDS = 30; // The brain gives up by itself after 25.

export class Failure extends Error {
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

export const call = (tool, given, signal) => post(`../v1/${tool}`, given, signal);

/** One of the console's own routes. */
export const step = (name, given, signal) => post(name, given, signal);

async function post(path, given, signal) {
  const key = currentKey();
  const patience = new AbortController();
  const timer = setTimeout(() => patience.abort(), PATIENCE_SECONDS * 1000);
  const response = await fetch(new URL(path, import.meta.url), {
    method: "POST",
    headers: { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key}` }) },
    body: JSON.stringify(given),
    signal: AbortSignal.any([patience.signal, signal].filter(Boolean)),
  }).catch(() => null);
  const body = await response?.json().catch(() => null);
  clearTimeout(timer);
  signal?.throwIfAborted();
  if (response?.ok && body) return body;
  if (patience.signal.aborted) throw new Failure("unavailable", `the server was silent for ${PATIENCE_SECONDS} s`);
  if (!response) throw new Failure("unavailable", "the server cannot be reached; check that it is running");
  // A gateway in front of the brain answers in its own words, or in HTML.
  const { code = "unavailable", message = `the reply (HTTP ${response.status}) was not the brain's` } =
    body?.error ?? {};
  if (response.status === 401) {
    const replaced = currentKey() && currentKey() !== key;
    if (replaced || (await askForKey(message))) return post(path, given, signal);
  }
  throw new Failure(code, message);
}
