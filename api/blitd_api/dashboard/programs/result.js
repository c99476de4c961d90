// The program's picture. The last good one stays, and is marked, while the program fails.

import { button } from "../controls.js";
import { download, h, picture } from "../dom.js";
import { timesOf } from "../workbench/words.js";

export function resultView() {
  const [img, showPicture] = picture({ alt: "The program's result" });
  const badge = h("span.badge", { hidden: true }, "Last good result");
  const frame = h("div.result-frame", {}, img, badge);
  const status = h("span.muted.name");
  let blob = null;
  const saver = button("Save", () => download(blob, "result.png"), { hidden: true });

  return {
    frame, status, saver,
    begin() {
      frame.ariaBusy = "true";
    },
    show(answer, response) {
      showPicture(blob = answer);
      status.textContent = timesOf(response, ["build", "device"]);
      [frame.ariaBusy, badge.hidden, saver.hidden] = [null, true, false];
    },
    fail() {
      [frame.ariaBusy, badge.hidden, status.textContent] = [null, !blob, ""];
    },
  };
}
