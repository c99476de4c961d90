// Shows the tiles whose tiles.json is named after the page's `#`. That URL holds a link's token.

const COLORS = ["#5c8aff", "#22e06a", "#ff3d9a", "#ffb020", "#20d8e8", "#a970ff", "#ff5030"];
const MOST_BANDS = 32;
const ZOOMS_BEYOND_PIXELS = 3;

const panel = document.querySelector("aside");
const problem = document.querySelector("[role=alert]");

async function get(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error((await response.json()).detail);
  return response;
}

function report(error) {
  problem.textContent = error.message;
}

/** The template already has a query, since it passes the token on. */
function tileUrl(info, fields) {
  return `${info.tiles}&${new URLSearchParams([...fields, ["revision", info.revision]])}`;
}

function addSection(kind) {
  const { content } = document.getElementById(kind);
  return panel.appendChild(content.firstElementChild.cloneNode(true));
}

/** Each control is a function that updates its labels and gives its fields of the query. */
function axisControl({ name, size, labels }) {
  const [label, value, slider] = addSection("axis").children;
  label.textContent = slider.ariaLabel = name;
  slider.max = size - 1;
  return () => {
    value.textContent = labels?.[slider.value] ?? `${slider.valueAsNumber + 1} of ${size}`;
    return [[name, slider.value]];
  };
}

/** Each step of the slider to the right halves the window, which doubles the brightness. */
function bandControl(index, name, [low, high]) {
  const section = addSection("band");
  const [label, value, color, slider] = section.children;
  const [isShown, text] = label.children;
  text.textContent = name;
  slider.ariaLabel = `Brightness of ${name}`;
  color.ariaLabel = `Colour of ${name}`;
  color.value = COLORS[index % COLORS.length];
  isShown.checked = index < COLORS.length;
  const short = new Intl.NumberFormat("en", { maximumSignificantDigits: 4, useGrouping: false });
  return () => {
    const top = low + (high - low) / 2 ** slider.valueAsNumber;
    value.textContent = `${short.format(low)} – ${short.format(top)}`;
    section.style.accentColor = color.value;
    return isShown.checked ? [["band", `${index}:${color.value.slice(1)}:${low},${top}`]] : [];
  };
}

/** One tile says what `auto` comes to for every band. */
async function bandControls(info, otherAxes) {
  const channels = info.axes?.find((axis) => axis.name === "c");
  // A grey stack's layers are its bands only as long as `t` or `z` does not choose one of them.
  const isOneBand = !channels && info.components === 1 && otherAxes.length > 0;
  const indices = [...Array(isOneBand ? 1 : Math.min(info.bands, MOST_BANDS)).keys()];
  const template = tileUrl(info, [
    ...indices.map((index) => ["band", `${index}:ffffff:auto`]),
    ...otherAxes.map((axis) => [axis.name, 0]),
  ]);
  const { headers } = await get(L.Util.template(template, { z: 0, x: 0, y: 0 }));
  const ends = headers.get("Render-Window").split(",").map(Number);
  return indices.map((index) => {
    const name = channels?.labels?.[index] || `Band ${index}`;
    return bandControl(index, name, ends.slice(2 * index, 2 * index + 2));
  });
}

/** Gives a function that shows another template, or nothing for null. */
function openMap({ width, height, size, maxzoom }) {
  const maxZoom = maxzoom + ZOOMS_BEYOND_PIXELS;
  const map = L.map("map", { crs: L.CRS.Simple, maxZoom, fadeAnimation: false });
  const corners = [[0, 0], [width, height]];
  const bounds = L.latLngBounds(corners.map((corner) => map.unproject(corner, maxzoom)));
  map.on("zoomend", () => {
    const scaling = map.getZoom() > maxzoom ? "pixelated" : "auto";
    map.getContainer().style.setProperty("--scaling", scaling);
  });
  map.fitBounds(bounds);

  let shown = null;
  // The old tiles stay until the new ones have come, so that a slider does not flicker.
  return async (template) => {
    const old = shown;
    shown = template && L.tileLayer(template, {
      bounds, maxZoom, maxNativeZoom: maxzoom, tileSize: size,
    });
    if (shown) {
      // An <img> cannot read why it was refused.
      shown.once("tileerror", ({ tile }) => get(tile.src).catch(report)).addTo(map);
      if (shown.isLoading()) await new Promise((done) => shown.once("load", done));
    }
    old?.remove();
  };
}

async function main() {
  if (!location.hash) throw new Error("Put the URL of a link's tiles.json after a # in the address.");
  const info = await (await get(location.hash.slice(1))).json();
  document.getElementById("about").textContent = `${info.width} × ${info.height} pixels`;
  const otherAxes = info.axes?.filter((axis) => axis.name !== "c" && axis.size > 1) ?? [];
  const controls = [...(await bandControls(info, otherAxes)), ...otherAxes.map(axisControl)];
  const show = openMap(info);

  // One set of tiles loads at a time, so a slow service skips positions instead of lagging.
  let wanted = null, isLoading = false;
  async function update() {
    const fields = controls.flatMap((control) => control());
    wanted = fields.some(([name]) => name === "band") ? tileUrl(info, fields) : null;
    if (isLoading) return;
    isLoading = true;
    for (let loaded; loaded !== wanted; ) {
      problem.textContent = "";
      await show((loaded = wanted));
    }
    isLoading = false;
  }
  panel.addEventListener("input", update);
  await update();
}

addEventListener("hashchange", () => location.reload());
main().catch(report);
