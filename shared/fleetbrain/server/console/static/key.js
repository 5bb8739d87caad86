// The key: asked for when the server wants one, and kept only for this tab.

import { byId } from "./dom.js";

// Two brains can share an origin, below different prefixes. Neither may be sent the other's key.
const SLOT = `fleetbrain-key:${new URL("..", import.meta.url).pathname}`;

const [dialog, field, refusal, forget] = ["key-dialog", "key", "key-refusal", "forget-key"].map(byId);
let asking = null;

export const currentKey = () => sessionStorage.getItem(SLOT);

/** Resolves to whether a key was given. Calls that are refused together share one question. */
export function askForKey(reason) {
  asking ??= new Promise((resolve) => {
    refusal.textContent = reason;
    refusal.hidden = !currentKey();
    keep(null);
    dialog.returnValue = "";
    dialog.onclose = () => {
      if (dialog.returnValue) keep(field.value.trim());
      field.value = "";
      asking = null;
      resolve(Boolean(currentKey()));
    };
    dialog.showModal();
  });
  return asking;
}

function keep(key) {
  if (key) sessionStorage.setItem(SLOT, key);
  else sessionStorage.removeItem(SLOT);
  forget.hidden = !key;
}

forget.hidden = !currentKey();
forget.onclick = () => {
  keep(null);
  location.reload();
};
