// A canvas to pan and zoom. The service draws just what is in sight, at the size that it has there.

import { h } from "../dom.js";
import { errand } from "../errand.js";

const MOST_ZOOM = 128;
const GRID_ZOOM = 16;
const BACKDROP_SIDE = 512;
/** A canvas cannot place a picture that is enlarged to more pixels than this. */
const LONGEST_DRAWN = 2 ** 24;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

export class Stage {
  canvas = h("canvas", {
    tabIndex: 0,
    role: "application",
    ariaLabel: "Picture. Arrows pan, plus and minus zoom, 0 fits, and 1 shows the actual size.",
  });
  #scene = null;
  /** The texel coordinates at the canvas's centre, and CSS pixels for each texel. */
  #view;
  #isFitted;
  #detail = null;
  /** All of the plane, small, for what panning uncovers before its detail comes. */
  #backdrop = null;
  #wantDetail;
  #wantBackdrop;
  #source;

  /**
   * `source` has `fetch(query, signal)` for a bitmap, `onState` as for an errand, `onPoint(x, y)`
   * and `onMove(view, isFitted)`. Without a `view` to start from, the picture is fitted.
   */
  constructor(source, view, signal) {
    this.#source = source;
    [this.#view, this.#isFitted] = [view ?? { x: 0, y: 0, zoom: 1 }, !view];
    const loading = (keep) => async (tile, signal) => {
      keep({ ...tile, bitmap: await source.fetch(tile.query, signal) });
      this.#draw();
    };
    this.#wantDetail = errand(loading((it) => this.#keepDetail(it)), this.#showState, signal);
    // The picture does without a backdrop, which a large source may not even have.
    this.#wantBackdrop = errand(loading((it) => (this.#backdrop = it)), () => {}, signal);
    const observer = new ResizeObserver(() => (this.#isFitted ? this.fit() : this.#moved()));
    observer.observe(this.canvas);
    signal.addEventListener("abort", () => observer.disconnect());
    this.#followPointers();
    this.canvas.addEventListener("keydown", (event) => this.#press(event));
  }

  /**
   * A scene has a `width`, a `height` and `query(box, width, height)`. Its `subject` names the
   * texels, its `edition` their look too, and its `revision` their values. The same part of it
   * stays in sight, unless it is to be fitted again.
   */
  show(scene, refit = false) {
    const before = this.#scene ?? scene;
    const [across, down] = [scene.width / before.width, scene.height / before.height];
    const { x, y, zoom } = this.#view;
    [this.#scene, this.#view] = [scene, { x: x * across, y: y * down, zoom: zoom / across }];
    if (refit || this.#isFitted) this.fit();
    else this.#moveTo(this.#view.x, this.#view.y);
  }

  fit() {
    const { width, height } = this.#scene;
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

  /** Far enough to get out of a view that is too much to read. */
  zoomIn() {
    this.zoomBy(Math.max(2, 1 / this.#view.zoom));
  }

  #fittingZoom() {
    const { clientWidth, clientHeight } = this.canvas;
    return 0.94 * Math.min(clientWidth / this.#scene.width, clientHeight / this.#scene.height) || 1;
  }

  #pan(dx, dy) {
    const { x, y, zoom } = this.#view;
    this.#moveTo(x + dx / zoom, y + dy / zoom);
    if (this.#isCurrent(this.#backdrop)) return;
    const { width, height } = this.#scene;
    const scale = BACKDROP_SIDE / Math.max(width, height);
    this.#wantBackdrop(this.#tile({ x: 0, y: 0, width, height }, scale));
  }

  #moveTo(x, y) {
    this.#view.x = clamp(x, 0, this.#scene.width - 1e-6);
    this.#view.y = clamp(y, 0, this.#scene.height - 1e-6);
    this.#isFitted = false;
    this.#moved();
  }

  #moved() {
    if (!this.canvas.clientWidth || !this.canvas.clientHeight) return;
    this.#draw();
    this.#wantDetail(this.tileInSight());
    this.#source.onMove({ ...this.#view }, this.#isFitted);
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
    const [x, width] = span(this.#view.x, this.canvas.clientWidth, this.#scene.width);
    const [y, height] = span(this.#view.y, this.canvas.clientHeight, this.#scene.height);
    return { x, y, width, height };
  }

  tileInSight() {
    return this.#tile(this.#inSight(), this.#view.zoom * devicePixelRatio);
  }

  #tile(box, scale) {
    const { query, revision, ...scene } = this.#scene;
    const sides = [box.width, box.height].map((side) => Math.ceil(side * Math.min(1, scale)));
    return { scene, revision, box, query: query(box, ...sides) };
  }

  #isCurrent(tile) {
    return tile?.scene.edition === this.#scene.edition && tile.revision === this.#scene.revision;
  }

  #keepDetail(tile) {
    const { box, scene } = this.#detail = tile;
    if (box.width === scene.width && box.height === scene.height) this.#backdrop = tile;
    // Each new picture puts the fading off, so that one who drags a slider sees them all clearly.
    this.canvas.classList.remove("stale");
  }

  #showState = (state) => {
    if (state.error && !this.#isCurrent(this.#detail)) {
      this.#detail = this.#backdrop = null;
      this.#draw();
    }
    const isStale = this.#detail && this.#detail.scene.subject !== this.#scene.subject;
    this.canvas.classList.toggle("stale", Boolean(isStale));
    this.canvas.ariaBusy = Boolean(state.isLoading);
    this.#source.onState(state);
  };

  #draw() {
    const { canvas } = this;
    const ratio = devicePixelRatio;
    [canvas.width, canvas.height] = [canvas.clientWidth * ratio, canvas.clientHeight * ratio];
    const context = canvas.getContext("2d");
    const scale = this.#view.zoom * ratio;
    const left = (x) => Math.round(canvas.width / 2 + (x - this.#view.x) * scale);
    const top = (y) => Math.round(canvas.height / 2 + (y - this.#view.y) * scale);
    const backdrop = this.#isCurrent(this.#backdrop) && this.#backdrop;
    for (const { box, scene, bitmap } of [backdrop, this.#detail].filter(Boolean)) {
      // A tile may be of the level that was shown before.
      const [across, down] = [this.#scene.width / scene.width, this.#scene.height / scene.height];
      const [x, y] = [left(box.x * across), top(box.y * down)];
      const width = Math.max(1, left((box.x + box.width) * across) - x);
      const height = Math.max(1, top((box.y + box.height) * down) - y);
      if (Math.max(width, height) > LONGEST_DRAWN) continue;
      context.imageSmoothingEnabled = bitmap.width < box.width;
      context.clearRect(x, y, width, height);
      context.drawImage(bitmap, x, y, width, height);
    }
    if (this.#detail && this.#view.zoom >= GRID_ZOOM) {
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
