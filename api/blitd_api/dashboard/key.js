// The key, which lasts as long as the tab and travels only in the Authorization header.

import { clearAddress } from "./address.js";

const dialog = document.querySelector("#key");
const [input, problem] = ["input", "[role=alert]"].map((it) => dialog.querySelector(it));
const forget = document.querySelector("#forget");
const REFUSED = "The service refused that key.";

// The storage is cleared here, since a page that is being left may still write to it.
const nextKey = sessionStorage.getItem("next key");
/** What a fresh start has cleared, for those who keep more elsewhere. */
export const cleared = nextKey === null ? {} : { ...sessionStorage };
if (nextKey !== null) {
  sessionStorage.clear();
  if (nextKey) sessionStorage.setItem("key", nextKey);
}

let key = sessionStorage.getItem("key");
let asking = null;

export const currentKey = () => key;

/** Whose pages these are. `role` is known by the time that a page is shown. */
export const caller = { tenant: sessionStorage.getItem("tenant"), role: null };

/** Never resolves, and this page never uses the key, so nothing that waits goes on with it. */
function startAfresh(withKey) {
  sessionStorage.setItem("next key", withKey ?? "");
  clearAddress();
  location.reload();
  return new Promise(() => {});
}

/** Takes what `/v1/usage` answered to a key. Only the same tenant may carry on. */
export async function admit({ tenant, role }, itsKey) {
  if (caller.tenant !== null && caller.tenant !== tenant) await startAfresh(itsKey);
  Object.assign(caller, { tenant, role });
  sessionStorage.setItem("tenant", tenant);
  document.body.dataset.role = role;
}

async function adopt(offered) {
  const response = await fetch("v1/usage", { headers: { Authorization: `Bearer ${offered}` } })
    .catch(() => null);
  if (!response?.ok) {
    throw new Error(response?.status === 401 ? REFUSED : "The service does not answer. Try again.");
  }
  await admit(await response.json(), offered);
  sessionStorage.setItem("key", key = offered);
  forget.hidden = false;
}

/** Resolves once the same tenant has another key than the one that was refused. */
export async function replaceKey(refused) {
  if (key !== refused) return;
  asking ??= new Promise((resolve) => {
    Object.assign(problem, { hidden: !refused, textContent: REFUSED });
    // Nothing works without a key, so Escape does not get rid of the question.
    dialog.onclose = () => asking && !dialog.open && dialog.showModal();
    dialog.onsubmit = async (event) => {
      event.preventDefault();
      const offered = input.value.trim();
      [input.value, problem.hidden] = ["", true];
      try {
        await adopt(offered);
      } catch (error) {
        Object.assign(problem, { hidden: false, textContent: error.message });
        return;
      }
      asking = null;
      dialog.close();
      resolve();
    };
    dialog.showModal();
  });
  await asking;
}

forget.hidden = !key;
forget.addEventListener("click", () => startAfresh(null));
