// Writes a batch, runs it, and gives the same as a curl command.

import { keepInAddress } from "../address.js";
import { request } from "../api.js";
import { button } from "../controls.js";
import { fill, h } from "../dom.js";
import { handles, subscribe } from "../handles.js";
import { newestPicture, offer, offerImages, readableImages } from "../workbench/choices.js";
import { curlCommand } from "../workbench/curl.js";
import { mayDiscard } from "../workbench/drafts.js";
import { codeEditor } from "../workbench/editor.js";
import { snippetPanel } from "../workbench/snippets.js";
import { failure } from "../workbench/words.js";
import { describe, fileNames } from "./answer.js";
import { attach, attachments, detach, restored } from "./attachments.js";
import {
  chooseImage, chooseRecipe, currentText, draftOf, edit, isEdited, save, work,
} from "./draft.js";
import { jobView } from "./job.js";
import { RECIPES, WITHOUT_IMAGE } from "./recipes.js";

/** By recipe, the last run that was asked for. It goes on while another recipe or page is shown. */
const runs = new Map();

async function send(text, { files, asJob, signal }) {
  await restored;
  const form = new FormData();
  form.set("batch", text);
  for (const part of files) form.set(...part);
  const headers = asJob ? { Prefer: "respond-async" } : {};
  return request("POST", "v1/blits", { body: files.size ? form : text, headers, signal });
}

/** Gives the element that will have the outcome, and a promise that settles once it has. */
function start(text, options) {
  const [draft, names] = [draftOf(), fileNames(text)];
  const element = h("div.answer", {}, h("p.empty", {}, "Running…"));
  const ended = send(text, options).then(async (response) => {
    if (response.status !== 202) return fill(element, await describe(response, names));
    draft.job = { id: (await response.json()).id, names };
    save();
  }).catch((error) => fill(element, failure(error)));
  return [element, ended];
}

const hint = (text) => [h("p.empty", {}, text)];

/** A recipe writes only temps, so it may run unasked. What someone has typed may not. */
function preview(signal) {
  if (isEdited()) return hint("Run or Ctrl+Enter runs it.");
  // The other files may be large, or unreadable.
  const files = new Map([...attachments].filter(([part]) => `$${part}` === work.image));
  if (files.size || handles.has(work.image) || work.recipe === WITHOUT_IMAGE) {
    return start(currentText(), { files, signal });
  }
  return hint("This recipe needs a picture. Choose one, or attach a file.");
}

export function batchPage(signal, id, query) {
  const recipe = h("select", {
    ariaLabel: "Recipe", onchange: () => change(() => chooseRecipe(recipe.value)),
  });
  const image = h("select", {
    ariaLabel: "Image", onchange: () => change(() => chooseImage(image.value)),
  });
  const reset = button("Reset", () => mayDiscard(work.recipe) && change(() => {
    delete work.drafts[work.recipe];
    runs.delete(work.recipe);
  }));
  const editor = codeEditor({
    label: "Batch", indent: "  ", submit: run,
    changed(text) {
      edit(text);
      update();
    },
  });
  // A quick batch has ended before the second half of a double click.
  const runner = button("Run", (event) => event.detail < 2 && run(), { className: "primary" });
  const asJob = h("input", {
    type: "checkbox", checked: work.asJob,
    onchange() {
      work.asJob = asJob.checked;
      update();
    },
  });
  const chooser = h("input", {
    type: "file", multiple: true, hidden: true,
    onchange() {
      attach([...chooser.files]).then(filesChanged);
      chooser.value = "";
    },
  });
  const files = h("ul.attachments", { ariaLabel: "Attached files" });
  const outcome = h("div.panel.outcome", { role: "status" });
  const [commandPanel, showCommand] = snippetPanel("From a shell");
  let showing = null;

  function offerChoices() {
    const names = Object.keys(RECIPES).map((it) => [it, isEdited(it) ? `${it} (edited)` : it]);
    offer(recipe, names, work.recipe);
    const parts = [...new Set(["file0", ...attachments.keys()])]
      .map((part) => [`$${part}`, `$${part}, ${attachments.get(part)?.name ?? "once attached"}`]);
    offerImages(image, readableImages().filter((it) => it.geometry === "2d"), parts, work.image);
  }

  function update() {
    save();
    offerChoices();
    reset.hidden = !isEdited();
    const [text, { asJob }] = [currentText(), work];
    const { output } = fileNames(text);
    showCommand(curlCommand({ text, files: attachments, asJob, output }), "curl command");
  }

  function change(step) {
    const before = currentText();
    const wasRecipe = work.recipe;
    step();
    // What ran on the last image says nothing about this one.
    if (wasRecipe === work.recipe && before !== currentText() && !runner.ariaDisabled) forgetRun();
    keepInAddress({ recipe: work.recipe, image: work.image });
    editor.show(currentText());
    update();
    showOutcome();
  }

  function filesChanged() {
    if (signal.aborted) return;
    fill(files, [...attachments].map(([part, { name }]) => h("li", {},
      h("code", {}, `$${part}`), h("span.name", {}, name),
      button("×", () => detach(part).then(filesChanged),
        { className: "quiet", ariaLabel: `Detach ${name}` }))));
    update();
    if (work.image.startsWith("$")) showOutcome();
  }

  function forgetRun() {
    delete draftOf().job;
    runs.delete(work.recipe);
  }

  /** A press is ignored until the last has had its answer, since a batch may do harm twice. */
  function run() {
    if (runner.ariaDisabled) return;
    forgetRun();
    runs.set(work.recipe, start(currentText(), { files: attachments, asJob: work.asJob }));
    save();
    showOutcome();
  }

  async function showOutcome() {
    showing?.abort();
    showing = new AbortController();
    const shown = AbortSignal.any([signal, showing.signal]);
    const { job } = draftOf();
    const asked = job ? jobView(job, shown) : runs.get(work.recipe);
    const [element, ended] = asked ?? preview(shown);
    fill(outcome, element);
    runner.ariaDisabled = asked ? "true" : null;
    await ended;
    if (shown.aborted) return;
    runner.ariaDisabled = null;
    if (draftOf().job !== job) showOutcome();
  }

  const wanted = [query.get("recipe"), work.recipe].find((it) => Object.hasOwn(RECIPES, it));
  const named = query.get("image") ?? id;
  if (!handles.has(work.image) && !attachments.size) work.image = newestPicture()?.id ?? "$file0";
  work.image ??= "$file0";
  chooseRecipe(wanted ?? (named || newestPicture() ? Object.keys(RECIPES)[0] : WITHOUT_IMAGE));
  change(() => named && chooseImage(named));
  restored.then(filesChanged);
  subscribe(offerChoices, signal);
  return h("div.page.workbench.batch", {},
    h("div.heading", {}, h("h1", {}, "Batch"),
      h("span.muted", {}, "Checked as a whole, then run with nothing in between"),
      h("div.row", {}, reset, recipe, image)),
    h("div.panel.writing", {}, editor.element, files,
      h("div.row", {}, runner, h("label.row", {}, asJob, "as a job"),
        chooser, button("Attach files", () => chooser.click()))),
    outcome, commandPanel);
}
