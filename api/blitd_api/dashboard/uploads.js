// Files become images, whether they are chosen, dropped or pasted.

import { request } from "./api.js";
import { remember } from "./handles.js";
import { complainOfFile, withProgress } from "./notices.js";
import { limiter } from "./pacing.js";
import { bytes } from "./words.js";

const limited = limiter(2);

export async function importFile(body, query, progress = {}) {
  const response = await request("POST", "v1/images/import", { body, query, ...progress });
  return response.json();
}

export function upload(files) {
  for (const file of files) {
    const query = { label: file.name.slice(0, 256).toWellFormed() };
    const send = (report, signal) => importFile(file, query, { report, signal });
    limited(() => withProgress(`${file.name}, ${bytes(file.size)}`, send))
      .then(remember, (error) => complainOfFile(error, file.name));
  }
}

export function acceptFiles() {
  const receive = (event, { files }) => {
    if (!files.length || event.target.type === "file") return;
    event.preventDefault();
    upload(files);
    location.hash = "#/";
  };
  const highlight = (isOn) => document.body.classList.toggle("dropping", isOn);
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files") || event.target.type === "file") return;
    event.preventDefault();
    highlight(true);
  });
  addEventListener("dragleave", () => highlight(false));
  addEventListener("drop", (event) => {
    highlight(false);
    receive(event, event.dataTransfer);
  });
  addEventListener("paste", (event) => {
    if (!event.target.matches?.("input, textarea")) receive(event, event.clipboardData);
  });
}
