import type { Answer, Extension, Query } from "./types.js";
import { segment, withQuery } from "./urls.js";

type TileExtension = Extension<"render_image_tile">;

/** URLs that show one image without a key, on any web page. */
export interface Link extends Answer<"link_image"> {
  renderUrl(extension?: Extension<"render_image">, options?: Query<"render_image">): string;
  /** For Leaflet and its kin, which fill in `{z}`, `{x}` and `{y}`. */
  tileTemplate(extension?: TileExtension, options?: Query<"render_image_tile">): string;
  /** Of `tiles.json`, which has that template, the zoom levels and the image's size. */
  tilesUrl(extension?: TileExtension, options?: Query<"render_image_tile">): string;
  /** For an `EventSource`, which then hears of each write to the image. */
  eventsUrl: string;
  /** The tile source for OpenSeadragon and its kin. */
  iiifUrl: string;
}

export function linkTo(url: string, path: string, answer: Answer<"link_image">): Link {
  const { token } = answer;
  const at = (route: string, options?: object) =>
    withQuery(`${url}${path}/${route}`, { ...options, token });
  return {
    ...answer,
    renderUrl: (extension = "png", options) => at(`render.${segment(extension)}`, options),
    tileTemplate: (extension = "png", options) =>
      at(`tiles/{z}/{x}/{y}.${segment(extension)}`, options),
    tilesUrl: (extension = "png", options) => at("tiles.json", { ...options, format: extension }),
    eventsUrl: withQuery(`${url}/v1/events`, { token }),
    iiifUrl: `${url}/iiif/3/${token}/info.json`,
  };
}
