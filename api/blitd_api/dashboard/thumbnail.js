// A small picture of an image, fetched once it is in sight and again after each change.

import { request } from "./api.js";
import { fill, h, picture } from "./dom.js";
import { pathOf } from "./handles.js";
import { revisionOf, thumbnailOptions } from "./looks.js";
import { coalesced, limiter, sleep } from "./pacing.js";
import { spaced } from "./words.js";

const limited = limiter(2);
const REST_MS = 150;

/** Gives the element, and a function to call with the image's descriptor when that changes. */
export function thumbnail(width, height, signal) {
  const [img, show] = picture({ alt: "" });
  const element = h("div.thumbnail");
  let [image, wanted, shown, isInSight] = [null, null, null, false];

  async function fetchPicture() {
    const isSmall = image.width <= width && image.height <= height;
    const size = isSmall ? {} : { width, height, fit: "cover" };
    const query = { ...thumbnailOptions(image), ...size };
    const path = `${pathOf(image)}/render.${isSmall ? "png" : "webp"}`;
    show(await (await request("GET", path, { query, signal })).blob());
    img.classList.toggle("texels", isSmall);
    if (!img.parentNode) fill(element, img);
  }

  const load = coalesced(async () => {
    let hasFailed = false;
    await limited(async () => {
      if (!isInSight || shown === wanted || !element.isConnected) return;
      shown = wanted;
      await fetchPicture().catch((error) => {
        [shown, hasFailed] = [null, true];
        fill(element, h("span.muted", {}, error.status ? spaced(error.code) : "no picture"));
      });
    });
    await sleep(hasFailed ? 10 * REST_MS : REST_MS);
  });

  new IntersectionObserver((entries) => {
    isInSight = entries.at(-1).isIntersecting;
    load();
  }).observe(element);

  return [element, (latest) => {
    [image, wanted] = [latest, JSON.stringify([revisionOf(latest), thumbnailOptions(latest)])];
    if (isInSight && shown !== wanted) load();
  }];
}
