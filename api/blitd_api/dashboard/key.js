// The key, which lasts as long as the tab and travels only in the Authorization header.

const dialog = document.querySelector("#key");
const input = dialog.querySelector("input");
const forget = document.querySelector("#forget");
let asking = null;

export const currentKey = () => sessionStorage.getItem("key");

forget.hidden = !currentKey();
forget.addEventListener("click", () => {
  sessionStorage.clear();
  location.reload();
});

/** Resolves once there is another key than the one that was refused. */
export async function replaceKey(refused) {
  if (currentKey() !== refused) return;
  asking ??= new Promise((resolve) => {
    dialog.querySelector("[role=alert]").hidden = !refused;
    // Nothing works without a key, so Escape does not get rid of the question.
    dialog.onclose = () => asking && !dialog.open && dialog.showModal();
    dialog.onsubmit = (event) => {
      event.preventDefault();
      sessionStorage.setItem("key", input.value.trim());
      [input.value, asking, forget.hidden] = ["", null, false];
      dialog.close();
      resolve();
    };
    dialog.showModal();
  });
  await asking;
}
