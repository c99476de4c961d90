// A canvas to pan and zoom. The service draws just what is in sight, at the size that it has there.

import { h } from "../dom.js";
import { coalesced } from "../pacing.js";

const MOST_ZOOM = 128;
const GRID_ZOOM = 16;
const BACKDROP_SIDE = 512;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

export class Stage {
  canvas = h("canvas", {
    tabIndex: 0,
    role: "application",
    ariaLabel: "Picture. Arrows pan, plus and minus zoom, 0 fits, and 1 shows the actual size.",
  });
  #size = { width: 1, height: 1 };
  /** The texel coordinates at the canvas's centre, and CSS pixels for each texel. */
  #view = { x: 0, y: 0, zoom: 1 };
  #isFitted = true;
  #detail = null;
  /** All of the plane, small, for what panning uncovers before its detail comes. */
  #backdrop = null;
  #edition = 0;
  #source;

  /** `source` has `fetch(box, width, height)` for a bitmap, `onZoom(zoom)` and `onPoint(x, y)`. */
  constructor(source, signal) {
    this.#source = source;
    const observer = new ResizeObserver(() => (this.#isFitted ? this.fit() : this.#moved()));
    observer.observe(this.canvas);
    signal.addEventListener("abort", () => observer.disconnect());
    this.#followPointers();
    this.canvas.addEventListener("keydown", (event) => this.#press(event));
  }

  /** The plane's size or content has changed. The same part of it stays in sight. */
  show({ width, height }) {
    const [across, down] = [width / this.#size.width, height / this.#size.height];
    const { x, y, zoom } = this.#view;
    this.#view = { x: x * across, y: y * down, zoom: zoom / across };
    this.#size = { width, height };
    this.#edition += 1;
    if (this.#isFitted) this.fit();
    else this.#moved();
  }

  fit() {
    const { width, height } = this.#size;
    this.#view = { x: width / 2, y: height / 2, zoom: this.#fittingZoom() };
    this.#isFitted = true;
    this.#moved();
  }

  /** Zooms about a point, which is given from the canvas's centre. */
  zoomBy(factor, [dx, dy] = [0, 0]) {
    const [old, fitting] = [this.#view.zoom, this.#fittingZoom()];
    const zoom = clamp(old * factor, Math.min(fitting / 4, 1), Math.max(fitting, MOST_ZOOM));
    this.#view.zoom = zoom;
    this.#pan(dx * (zoom / old - 1), dy * (zoom / old - 1));
  }

  actualSize() {
    this.zoomBy(1 / this.#view.zoom);
  }

  #fittingZoom() {
    const { clientWidth, clientHeight } = this.canvas;
    return 0.94 * Math.min(clientWidth / this.#size.width, clientHeight / this.#size.height) || 1;
  }

  #pan(dx, dy) {
    const view = this.#view;
    view.x = clamp(view.x + dx / view.zoom, 0, this.#size.width - 1e-6);
    view.y = clamp(view.y + dy / view.zoom, 0, this.#size.height - 1e-6);
    this.#isFitted = false;
    this.#moved();
  }

  #moved() {
    if (!this.canvas.clientWidth || !this.canvas.clientHeight) return;
    this.#draw();
    this.#fetch();
    this.#source.onZoom(this.#view.zoom);
  }

  #point([dx, dy]) {
    const { x, y, zoom } = this.#view;
    this.#source.onPoint(Math.floor(x + dx / zoom), Math.floor(y + dy / zoom));
  }

  #inSight() {
    const span = (centre, pixels, side) => {
      const reach = pixels / 2 / this.#view.zoom;
      const start = clamp(Math.floor(centre - reach), 0, side - 1);
      return [start, clamp(Math.ceil(centre + reach), start + 1, side) - start];
    };
    const [x, width] = span(this.#view.x, this.canvas.clientWidth, this.#size.width);
    const [y, height] = span(this.#view.y, this.canvas.clientHeight, this.#size.height);
    return { x, y, width, height };
  }

  #fetch = coalesced(async () => {
    const [size, edition] = [this.#size, this.#edition];
    const tile = async (box, scale, old) => {
      const sides = [box.width, box.height].map((side) => Math.ceil(side * Math.min(1, scale)));
      const name = JSON.stringify([edition, box, sides]);
      if (old?.name === name) return old;
      return { name, box, size, bitmap: await this.#source.fetch(box, ...sides) };
    };
    const box = this.#inSight();
    this.#detail = await tile(box, this.#view.zoom * devicePixelRatio, this.#detail);
    if (box.width === size.width && box.height === size.height) {
      this.#backdrop = this.#detail;
    } else if (edition === this.#edition && this.#backdrop?.size !== size) {
      this.#draw();
      const scale = BACKDROP_SIDE / Math.max(size.width, size.height);
      this.#backdrop = await tile({ x: 0, y: 0, ...size }, scale);
    }
    this.#draw();
  });

  #draw() {
    const { canvas } = this;
    const ratio = devicePixelRatio;
    [canvas.width, canvas.height] = [canvas.clientWidth * ratio, canvas.clientHeight * ratio];
    const context = canvas.getContext("2d");
    const scale = this.#view.zoom * ratio;
    const left = (x) => Math.round(canvas.width / 2 + (x - this.#view.x) * scale);
    const top = (y) => Math.round(canvas.height / 2 + (y - this.#view.y) * scale);
    for (const { box, size, bitmap } of [this.#backdrop, this.#detail].filter(Boolean)) {
      // A tile may be of the level that was shown before.
      const [across, down] = [this.#size.width / size.width, this.#size.height / size.height];
      const [x, y] = [left(box.x * across), top(box.y * down)];
      const width = Math.max(1, left((box.x + box.width) * across) - x);
      const height = Math.max(1, top((box.y + box.height) * down) - y);
      context.imageSmoothingEnabled = bitmap.width < box.width;
      context.clearRect(x, y, width, height);
      context.drawImage(bitmap, x, y, width, height);
    }
    if (this.#view.zoom >= GRID_ZOOM) {
      const { x, y, width, height } = this.#inSight();
      context.fillStyle = "#00000038";
      for (let i = 1; i < width; i++) context.fillRect(left(x + i), top(y), 1, height * scale);
      for (let i = 1; i < height; i++) context.fillRect(left(x), top(y + i), width * scale, 1);
    }
  }

  #followPointers() {
    const { canvas } = this;
    const pressed = new Map();
    const place = ({ offsetX, offsetY }) =>
      [offsetX - canvas.clientWidth / 2, offsetY - canvas.clientHeight / 2];
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      pressed.set(event.pointerId, place(event));
      this.#point(place(event));
    };
    canvas.onlostpointercapture = (event) => pressed.delete(event.pointerId);
    canvas.onpointermove = (event) => {
      const [now, before] = [place(event), pressed.get(event.pointerId)];
      canvas.classList.remove("steered");
      if (!before) return this.#point(now);
      const other = [...pressed.values()].find((it) => it !== before);
      const gap = ([x, y]) => Math.hypot(x - other[0], y - other[1]) || 1;
      pressed.set(event.pointerId, now);
      if (other) this.zoomBy(gap(now) / gap(before), other);
      else this.#pan(before[0] - now[0], before[1] - now[1]);
    };
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoomBy(2 ** (-event.deltaY / (event.ctrlKey ? 60 : 300)), place(event));
    }, { passive: false });
  }

  #press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const step = event.shiftKey ? this.#view.zoom : Math.max(48, this.#view.zoom);
    if (ARROWS[event.key]) this.#pan(...ARROWS[event.key].map((way) => way * step));
    else if ("+=".includes(event.key)) this.zoomBy(2);
    else if (event.key === "-") this.zoomBy(0.5);
    else if (event.key === "0") this.fit();
    else if (event.key === "1") this.actualSize();
    else return;
    event.preventDefault();
    this.canvas.classList.add("steered");
    this.#point([0, 0]);
  }
}
