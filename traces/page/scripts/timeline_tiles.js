// The timeline's level of detail. Each column of pixels in a row is a stack of the causes that
// fell within it, in proportion. So far out no event is lost, and close up the stacks become solid
// blocks. Columns are painted in tiles, which panning reuses.

import { pixelRatio, themeColour } from "./dom.js";
import { firstAtLeast } from "./numbers.js";
import { isDimmed } from "./pieces.js";
import { state } from "./state.js";

const TILE_WIDTH = 256;
const MOST_TILES = 32;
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
export function eachSpan(track, from, to, { issue, ready }, visit) {
  const { cycle, cycles, waited, cause } = state.launch.events.issues;
  let done = 0;
  for (let i = Math.max(0, firstAtLeast(track, cycle, from) - 1); i < track.length; i++) {
    const event = track[i];
    const [start, end] = [cycle[event], cycle[event] + cycles[event]];
    const waitStart = Math.max(done, start - waited[event]);
    if (waitStart < start)
      visit(waitStart, start, cause[event] === issue ? ready : cause[event], event);
    if (end > Math.max(done, start)) visit(Math.max(done, start), end, issue, event);
    if (start >= to) break;
    done = Math.max(done, end);
  }
}

export function spanAt(track, time, palette) {
  let found = null;
  eachSpan(track, time, time, palette, (start, end, ink, event) => {
    if (start <= time && time < end) found = { start, end, ink, event };
  });
  return found;
}

export class Tiles {
  #tiles = new Map();

  // `rows` are drawn from `top` down, in a strip of `height`.
  constructor(rows, top, height, perPixel) {
    Object.assign(this, { rows, top, height, perPixel, ratio: pixelRatio(), inks: inks() });
    this.pixels = this.inks.all.map(({ colour, strength }) => blend(colour, strength));
  }

  draw(context, scale) {
    const offset = Math.round(scale.from / this.perPixel);
    const last = (offset + scale.right - scale.left) / TILE_WIDTH;
    if (this.#tiles.size > MOST_TILES) this.#tiles.clear();
    for (let number = Math.floor(offset / TILE_WIDTH); number < last; number++) {
      if (!this.#tiles.has(number)) this.#tiles.set(number, this.#paint(number));
      const x = scale.left + number * TILE_WIDTH - offset;
      context.drawImage(this.#tiles.get(number), x, this.top, TILE_WIDTH, this.height);
    }
  }

  #paint(number) {
    const { ratio } = this;
    const image = new ImageData(TILE_WIDTH * ratio, this.height * ratio);
    const pixels = new Uint32Array(image.data.buffer);
    const shares = new Float32Array(image.width * this.pixels.length);
    for (const row of this.rows.filter((each) => each.events)) {
      this.#measure(shares.fill(0), row.events, number * TILE_WIDTH * this.perPixel, image.width);
      this.#stack(pixels, image.width, shares, (row.y - this.top) * ratio, row.height * ratio);
    }
    const tile = new OffscreenCanvas(image.width, image.height);
    tile.getContext("2d").putImageData(image, 0, 0);
    return tile;
  }

  // The share of each column that each ink takes.
  #measure(shares, track, from, columns) {
    const count = this.pixels.length;
    const perCycle = this.ratio / this.perPixel;
    eachSpan(track, from, from + columns / perCycle, this.inks, (start, end, ink) => {
      const left = Math.max((start - from) * perCycle, 0);
      const right = Math.min((end - from) * perCycle, columns);
      for (let column = Math.floor(left); column < right; column++) {
        shares[column * count + ink] += Math.min(right, column + 1) - Math.max(left, column);
      }
    });
  }

  #stack(pixels, width, shares, top, height) {
    const count = this.pixels.length;
    for (let column = 0; column < width; column++) {
      let [filled, y] = [0, top + height - 1];
      for (let ink = 0; ink < count; ink++) {
        filled += shares[column * count + ink];
        const ceiling = Math.max(top + height - Math.round(filled * height), top, 0);
        for (; y >= ceiling; y--) pixels[y * width + column] = this.pixels[ink];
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
