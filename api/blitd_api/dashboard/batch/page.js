// Writes a batch, runs it, and gives the same as a curl command.

import { request } from "../api.js";
import { button, copyButton, optionsOf } from "../controls.js";
import { download, fill, h, picture } from "../dom.js";
import { newestFirst } from "../handles.js";
import { coalesced } from "../pacing.js";
import { bytes, nameOf, number, timing } from "../words.js";
import { curlCommand } from "./curl.js";
import { RECIPES, WITHOUT_IMAGE, pretty } from "./recipes.js";

/** What was typed outlives a visit to another page. */
let draft = null;

function outputName(text) {
  try {
    const { result } = JSON.parse(text);
    return result && `result.${/^\w+$/.test(result.as ?? "") ? result.as : "raw"}`;
  } catch {
    return null;
  }
}

async function send({ text, files, asJob }, signal) {
  const form = new FormData();
  form.set("batch", text);
  for (const part of files) form.set(...part);
  const headers = asJob ? { Prefer: "respond-async" } : {};
  return request("POST", "v1/blits", { body: files.size ? form : text, headers, signal });
}

async function describe(response, name) {
  const blob = await response.blob();
  const times = Object.entries(timing(response)).map(([part, ms]) => `${part} ${number(ms, 2)} ms`);
  const summary = h("span.muted", {}, [response.status, bytes(blob.size), ...times].join(" · "));
  if (blob.type === "application/json") {
    return [h("pre", {}, JSON.stringify(JSON.parse(await blob.text()), null, 2)), summary];
  }
  const [img, show] = picture({ alt: "The batch's result" });
  const isPicture = /^image\/(png|jpeg|webp|avif)$/.test(blob.type);
  if (isPicture) show(blob);
  const saver = button(`Save ${name}`, () => download(blob, name));
  return [isPicture && img, h("div.heading", {}, summary, h("div.row", {}, saver))];
}

export function batchPage(signal, id) {
  const images = newestFirst("img").filter((it) => it.geometry === "2d" || it.id === id);
  const image = h("select", { ariaLabel: "Image", onchange: cook, hidden: !images.length },
    optionsOf(images.slice(0, 200).map((it) => [it.id, nameOf(it)])));
  if (images.some((it) => it.id === id)) image.value = id;
  const recipe = h("select", { ariaLabel: "Recipe", onchange: cook },
    optionsOf(images.length ? Object.keys(RECIPES) : [WITHOUT_IMAGE]));
  const editor = h("textarea", {
    ariaLabel: "Batch", spellcheck: false, wrap: "off",
    oninput() {
      draft = editor.value;
      update();
    },
    onkeydown(event) {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) press();
    },
  });
  const chooser = h("input", { type: "file", multiple: true, hidden: true, onchange: update });
  const asJob = h("input", { type: "checkbox", onchange: update });
  const detach = button("Detach", () => {
    chooser.value = "";
    update();
  });
  const parts = h("span.muted.name");
  const command = h("pre", { tabIndex: 0, role: "region", ariaLabel: "curl command" });
  const outcome = h("div.outcome", { role: "status" }, h("p.empty", {}, "Ctrl+Enter runs it."));

  const batch = () => ({
    text: editor.value,
    files: new Map([...chooser.files].map((file, index) => [`file${index}`, file])),
    asJob: asJob.checked,
    output: outputName(editor.value),
  });

  function update() {
    command.textContent = curlCommand(batch());
    const names = [...batch().files].map(([part, file]) => `$${part} is ${file.name}`);
    parts.textContent = names.join(", ");
    detach.hidden = !names.length;
  }

  function cook() {
    [draft, editor.value] = [null, pretty(RECIPES[recipe.value](image.value))];
    update();
    run();
  }

  /** A second press is ignored, since a batch may do harm twice. */
  function press() {
    if (!outcome.ariaBusy) run();
  }

  const run = coalesced(async () => {
    outcome.ariaBusy = "true";
    const sent = batch();
    try {
      fill(outcome, await describe(await send(sent, signal), sent.output));
    } catch (error) {
      fill(outcome, h("p.bad", { role: "alert" }, h("code", {}, error.code), " ", error.message));
    }
    outcome.ariaBusy = null;
  });

  if (draft === null || id) cook();
  else editor.value = draft;
  update();
  return h("div.page.batch", {},
    h("div.heading", {}, h("h1", {}, "Batch"),
      h("span.muted", {}, "Checked as a whole, then run with nothing in between"),
      h("div.row", {}, recipe, image)),
    h("div.panel.editor", {}, editor,
      h("div.row", {}, button("Run", press, { className: "primary" }),
        h("label.row", {}, asJob, "as a job"),
        chooser, button("Attach files", () => chooser.click()), detach, parts)),
    h("div.panel", {}, outcome),
    h("div.panel.command", {},
      h("div.heading", {}, h("h2", {}, "From a shell"),
        h("div.row", {}, copyButton("Copy", () => command.textContent))),
      command));
}
