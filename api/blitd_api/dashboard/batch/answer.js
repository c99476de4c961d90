// Shows what a batch answered: a picture, a file, JSON, or several of those.

import { button } from "../controls.js";
import { download, h, picture } from "../dom.js";
import { bytes } from "../words.js";
import { pretty } from "../workbench/json.js";
import { timesOf } from "../workbench/words.js";

const extensionOf = (result) => (/^\w+$/.test(result?.as ?? "") ? result.as : "raw");

/** The file names for a batch's whole `output`, if it has one, and for each of its `parts`. */
export function fileNames(text) {
  try {
    const { result, results } = JSON.parse(text);
    if (!results) return { output: result && `result.${extensionOf(result)}` };
    const parts = Object.entries(results).map(([name, it]) => [name, `${name}.${extensionOf(it)}`]);
    return { output: "results.multipart", parts: Object.fromEntries(parts) };
  } catch {
    return {};
  }
}

const json = (text) => h("pre", {}, pretty(JSON.parse(text)));

function file(blob, name, alt) {
  const [img, show] = picture({ alt });
  const isPicture = /^image\/(png|jpeg|webp|avif)$/.test(blob.type);
  if (isPicture) show(blob);
  return h("figure", {},
    isPicture ? img : h("p.muted", {}, "This is a file for other programs."),
    h("figcaption.row", {},
      button(`Save ${name}`, () => download(blob, name)), h("span.muted", {}, bytes(blob.size))));
}

async function contents(response, { output, parts }) {
  const type = response.headers.get("Content-Type");
  if (type === "application/json") return json(await response.text());
  if (!type.startsWith("multipart/")) {
    return file(await response.blob(), output, "The batch's result");
  }
  const [[, report], ...results] = await response.formData();
  return [
    h("div.results", {},
      results.map(([name, blob]) => file(blob, parts[name], `The result ${name}`))),
    h("details", { open: !results.length },
      h("summary", {}, "Report"), json(await new Blob([report]).text())),
  ];
}

export const describe = async (response, names) =>
  [await contents(response, names), h("p.muted", {}, timesOf(response))];
