// The key: asked for when the server wants one, and kept only for this tab.

import { byId } from "./dom.js";

// Two brains can share an origin, below different prefixes. Neither may be sent the other's key.
export const slot = (name) => `fleetbrain-${name}:${new URL("..", import.meta.url).pathname}`;

const SLOT = slot("key");

const [dialog, field, refusal, forget] = ["key-dialog", "key", "key-refusal", "forget-key"].map(byId);
let asking = null;

export const currentKey = () => sessionStorage.getItem(SLOT);

/** Resolves to whether a key was given. Calls that are refused together share one question. */
export function askForKey(reason) {
  asking ??= new Promise((resolve) => {
    refusal.textContent = reason;
    const hadKey = Boolean(currentKey());
    refusal.hidden = !hadKey;
    keep(null);
    dialog.returnValue = "";
    dialog.onclose = () => {
      if (dialog.returnValue) keep(field.value.trim());
      field.value = "";
      asking = null;
      // What the old key read must not stay on the page, and what it meant to write must not be sent with the new one.
      if (hadKey && currentKey()) location.reload();
      else resolve(Boolean(currentKey()));
    };
    dialog.showModal();
  });
  return asking;
}

function keep(key) {
  if (key) sessionStorage.setItem(SLOT, key);
  else sessionStorage.removeItem(SLOT);
  forget.hidden = !key;
  dispatchEvent(new Event("keychange"));
}

forget.hidden = !currentKey();
forget.onclick = () => {
  if (!dispatchEvent(new Event("forgetkey", { cancelable: true }))) return;
  keep(null);
  location.reload();
};
