// The timeline's level of detail. Each column of pixels in a row is a stack of the causes that
// fell within it, in proportion. So far out no event is lost, and close up the stacks become solid
// blocks. Columns are painted in tiles, which panning reuses.

import { pixelRatio, themeColour } from "./dom.js";
import { firstAtLeast } from "./numbers.js";
import { isDimmed } from "./pieces.js";
import { state, update } from "./state.js";

const TILE_WIDTH = 256;
const MOST_TILES = 32;
const DENSE_COLUMN = 4;
const SLOW_MS = 25;
const PAUSE_MS = 120;
const DIMMED = 0.14;
const READY = 0.3;

// An "ink" is a cause, or the extra one of a warp that is ready while others issue.
export function inks() {
  const { causes } = state.launch;
  const issue = causes.find(({ name }) => name === "issue") ?? causes[0];
  const all = causes.map((cause) => ({ ...cause, strength: isDimmed(cause.name) ? DIMMED : 1 }));
  const ready = {
    label: "ready",
    meaning: "ready, while other warps issue",
    colour: issue.colour,
    strength: state.cause ? DIMMED / 2 : READY,
  };
  return { all: [...all, ready], issue: causes.indexOf(issue), ready: causes.length };
}

// Calls `visit(start, end, ink, event)` for the wait and the issue of each event from `from` to `to`.
export function eachSpan({ kind, events: track }, from, to, { issue, ready }, visit) {
  const { issues } = state.launch.events;
  const { cycle, cycles, waited } = issues;
  const cause = kind === "core" ? issues.core_cause : issues.cause;
  let done = 0;
  for (let i = Math.max(0, firstAtLeast(track, cycle, from) - 1); i < track.length; i++) {
    const event = track[i];
    const start = cycle[event];
    const end = start + cycles[event];
    const waitStart = Math.max(done, start - waited[event]);
    if (waitStart < start)
      visit(waitStart, start, cause[event] === issue ? ready : cause[event], event);
    if (end > Math.max(done, start)) visit(Math.max(done, start), end, issue, event);
    if (start >= to) break;
    done = Math.max(done, end);
  }
}

export function spanAt(row, time, palette) {
  let found = null;
  eachSpan(row, time, time, palette, (start, end, ink, event) => {
    if (start <= time && time < end) found = { start, end, ink, event };
  });
  return found;
}

// The row's own `span` at `time` or, in a core's wait, that of a warp which has the same cause.
export function typicalSpan(row, span, time, palette) {
  if (!span || span.ink === palette.issue || row.kind !== "core") return span;
  const warps = [...row.core.contexts.values()].map((events) => spanAt({ events }, time, palette));
  const typical = warps.find((each) => each?.ink === span.ink) ?? span;
  const [start, end] = [Math.max(span.start, typical.start), Math.min(span.end, typical.end)];
  return { ...typical, start, end };
}

export class Tiles {
  #tiles = new Map();
  #isSlow = false;
  #timer;

  // `rows` are drawn from `top` down, in a strip of `height`.
  constructor(rows, top, height) {
    Object.assign(this, { rows, top, height, perPixel: 0, ratio: pixelRatio(), inks: inks() });
    this.pixels = this.inks.all.map(({ colour, strength }) => blend(colour, strength));
  }

  draw(context, scale) {
    // Panning adds a little rounding noise to the scale.
    const isRescaled = Math.abs(this.perPixel / scale.perPixel - 1) > 1e-9;
    clearTimeout(this.#timer);
    if (isRescaled && this.#isSlow) {
      this.#stretch(context, scale);
      return;
    }
    if (isRescaled || this.#tiles.size > MOST_TILES) this.#tiles.clear();
    if (isRescaled) this.perPixel = scale.perPixel;
    const started = performance.now();
    const offset = Math.round(scale.from / this.perPixel);
    const last = (offset + scale.right - scale.left) / TILE_WIDTH;
    for (let number = Math.floor(offset / TILE_WIDTH); number < last; number++) {
      if (!this.#tiles.has(number)) this.#tiles.set(number, this.#paint(number));
      const x = scale.left + number * TILE_WIDTH - offset;
      context.drawImage(this.#tiles.get(number), x, this.top, TILE_WIDTH, this.height);
    }
    if (isRescaled) this.#isSlow = performance.now() - started > SLOW_MS;
  }

  // Where painting is slow, a zoom stretches the old tiles, and new ones follow when it pauses.
  #stretch(context, scale) {
    const cycles = TILE_WIDTH * this.perPixel;
    for (const [number, tile] of this.#tiles) {
      const x = scale.x(number * cycles);
      context.drawImage(tile, x, this.top, cycles / scale.perPixel, this.height);
    }
    this.#timer = setTimeout(() => {
      this.#isSlow = false;
      update();
    }, PAUSE_MS);
  }

  #paint(number) {
    const { ratio } = this;
    const image = new ImageData(TILE_WIDTH * ratio, this.height * ratio);
    for (const row of this.rows.filter((each) => each.events)) {
      const columns = this.#isDense(row.events) ? TILE_WIDTH / DENSE_COLUMN : image.width;
      const shares = this.#measure(row, number, columns);
      this.#stack(image, shares, (row.y - this.top) * ratio, row.height * ratio);
    }
    const tile = new OffscreenCanvas(image.width, image.height);
    tile.getContext("2d").putImageData(image, 0, 0);
    return tile;
  }

  // With more events than pixels, single columns would be noise, so they are made wider.
  #isDense(track) {
    const { cycle } = state.launch.events.issues;
    return track.length > 100 + (cycle[track.at(-1)] - cycle[track[0]]) / this.perPixel;
  }

  // The share of each of a tile's columns that each ink takes.
  #measure(row, number, columns) {
    const count = this.pixels.length;
    const shares = new Float32Array(columns * count);
    const cycles = TILE_WIDTH * this.perPixel;
    const [from, perCycle] = [number * cycles, columns / cycles];
    const add = (start, end, ink) => {
      const left = Math.max((start - from) * perCycle, 0);
      const right = Math.min((end - from) * perCycle, columns);
      for (let column = Math.floor(left); column < right; column++) {
        shares[column * count + ink] += Math.min(right, column + 1) - Math.max(left, column);
      }
    };
    eachSpan(row, from, from + cycles, this.inks, add);
    return shares;
  }

  #stack(image, shares, top, height) {
    const { width } = image;
    const pixels = new Uint32Array(image.data.buffer);
    const count = this.pixels.length;
    const columnsPerPixel = shares.length / count / width;
    for (let x = 0; x < width; x++) {
      const first = Math.floor(x * columnsPerPixel) * count;
      let filled = 0;
      let y = top + height - 1;
      for (let ink = 0; ink < count; ink++) {
        if (shares[first + ink] === 0) continue;
        filled += shares[first + ink];
        const ceiling = Math.max(top + height - Math.round(filled * height), top, 0);
        for (; y >= ceiling; y--) pixels[y * width + x] = this.pixels[ink];
      }
    }
  }
}

// A colour laid thinly over the panel, as one pixel of an ImageData.
function blend(colour, strength) {
  const channels = (hex) => [1, 3, 5].map((i) => Number.parseInt(hex.slice(i, i + 2), 16));
  const behind = channels(themeColour("panel"));
  const mixed = channels(colour).map((value, i) => strength * value + (1 - strength) * behind[i]);
  return new Uint32Array(Uint8ClampedArray.of(...mixed, 255).buffer)[0];
}
