// Edits a program beside its live result.

import { keepInAddress } from "../address.js";
import { request } from "../api.js";
import { button, controlsFor, optionsOf } from "../controls.js";
import { fill, h } from "../dom.js";
import { handles, subscribe } from "../handles.js";
import { coalesced, sleep } from "../pacing.js";
import { offer } from "../workbench/choices.js";
import { mayDiscard } from "../workbench/drafts.js";
import { codeEditor } from "../workbench/editor.js";
import { pretty } from "../workbench/json.js";
import { snippetPanel } from "../workbench/snippets.js";
import { failure, placeOf } from "../workbench/words.js";
import { argumentControls } from "./arguments.js";
import { batchOf, sizeOf } from "./batch.js";
import { argumentsOf, draftOf, isEdited, readArguments, readsImage, save, work } from "./draft.js";
import { EXAMPLES, WITH_IMAGE } from "./examples.js";
import { LANGUAGES } from "./languages.js";
import { resultView } from "./result.js";

/** Each new text is a build, so it is sent only when the typing pauses. */
const PAUSE_MS = 500;
const RETRY_MS = 2000;
const LOOKS = [
  ["srgb", "sRGB colour"], ["data", "plain values"],
  ...["viridis", "magma", "turbo"].map((name) => [name, `${name} map`]),
];

export function programsPage(signal, id, query) {
  // `code` is the draft's as it was at the last pause, and `sent` tells the last request apart.
  let [draft, code, pause, sent] = [null, null, null, null];
  const example = h("select", { ariaLabel: "Example", onchange: () => open(example.value) });
  const reset = button("Reset", () => {
    if (isEdited(work.example) && !mayDiscard(work.example)) return;
    delete work.drafts[work.example];
    open(work.example);
  });
  const editor = codeEditor({
    label: "Code", indent: "    ",
    submit() {
      sent = null;
      settle();
    },
    changed(text) {
      draft.code = text;
      save();
      clearTimeout(pause);
      pause = setTimeout(settle, PAUSE_MS);
    },
  });
  const problem = h("div.problem");
  const args = argumentControls(update);
  const result = resultView();
  const setter = (field, read) => ({ target }) => {
    draft[field] = read(target);
    update();
  };
  const sides = ["Width", "Height"].map((ariaLabel) => h("input", {
    type: "number", min: 1, ariaLabel,
    onchange: setter(ariaLabel.toLowerCase(), (it) => it.valueAsNumber || null),
  }));
  const look = h("select", { ariaLabel: "Shown as", onchange: setter("look", (it) => it.value) },
    optionsOf(LOOKS));
  if (!Object.hasOwn(LANGUAGES, work.language)) work.language = "curl";
  const [snippets, showSnippet] = snippetPanel("Run it elsewhere",
    controlsFor(work, update).choice("Language", "language", Object.keys(LANGUAGES)));

  function open(name, image) {
    draft = draftOf(work.example = name);
    readArguments(draft);
    if (image) Object.assign(argumentsOf(draft).find(readsImage) ?? {}, { image });
    keepInAddress({ example: name });
    editor.show(draft.code);
    [sides[0].value, sides[1].value] = [draft.width ?? "", draft.height ?? ""];
    [look.value, sent] = [draft.look, null];
    settle();
  }

  function settle() {
    clearTimeout(pause);
    // Typing has removed the mark, which only an answer brings back.
    if (problem.firstChild) sent = null;
    code = draft.code;
    readArguments(draft);
    args.show(argumentsOf(draft));
    const names = Object.keys(EXAMPLES).map((it) => [it, isEdited(it) ? `${it} (edited)` : it]);
    offer(example, names, work.example);
    update();
  }

  function update() {
    save();
    const { width, height } = sizeOf(draft);
    [sides[0].placeholder, sides[1].placeholder] = [width, height];
    try {
      const label = work.language === "curl" ? "curl command" : `${work.language} program`;
      showSnippet(LANGUAGES[work.language](batchOf(draft, code)), label);
    } catch (error) {
      showSnippet(error.message, "No command");
    }
    draw();
  }

  function report(error) {
    result.fail();
    editor.mark(error.line ? error : null);
    fill(problem, !error.line ? failure(error) : h("p.bad", { role: "alert" },
      button(placeOf(error), editor.goToMistake, { className: "place" }), " ", error.detail));
  }

  const draw = coalesced(async () => {
    if (signal.aborted) return;
    const tried = code;
    let body = null;
    try {
      const versions = argumentsOf(draft).filter(readsImage)
        .map((it) => handles.get(it.image)?.version);
      body = pretty(batchOf(draft, code));
      if (sent === `${versions} ${body}`) return;
      sent = `${versions} ${body}`;
      result.begin();
      const response = await request("POST", "v1/blits", { body, signal });
      result.show(await response.blob(), response);
      editor.mark(null);
      fill(problem);
    } catch (error) {
      // A place in an older text would mark the wrong word.
      if (tried === draft.code) report(error);
      const mayPass = body && (!error.status || [429, 502, 503].includes(error.status));
      if (!body || mayPass || tried !== draft.code) sent = null;
      if (mayPass) sleep(RETRY_MS).then(draw);
    }
  });

  // The address's image is taken once, so that a reload does not undo a later choice.
  const isFirstVisit = !query.has("example");
  const wanted = [query.get("example"), id ? WITH_IMAGE : work.example];
  open(wanted.find((it) => Object.hasOwn(EXAMPLES, it)) ?? Object.keys(EXAMPLES)[0],
    isFirstVisit && id);
  subscribe(() => {
    args.refreshImages();
    update();
  }, signal);
  signal.addEventListener("abort", () => clearTimeout(pause));
  return h("div.page.workbench.programs", {},
    h("div.heading", {}, h("h1", {}, "Programs"),
      h("span.muted", {}, "Your code, run on the device once for each texel"),
      h("div.row", {}, reset, example)),
    h("div.panel", {}, editor.element, problem),
    h("div.panel", {}, result.frame,
      h("div.row.result-settings", {},
        sides[0], "×", sides[1], look, result.status, result.saver)),
    h("div.panel", {}, h("h2", {}, "Arguments"), args.element),
    snippets);
}
