// Panning and zooming through time, which the timeline and the mask share.

import { hideTip, showTip, textSize, themeColour } from "./dom.js";
import { roundSteps, whole } from "./numbers.js";
import { showCycles, state } from "./state.js";

const CLICK_SLACK = 3; // Pixels that a click may move without becoming a drag
const ZOOM_FOR_A_PIXEL = 1.002;

// Maps the cycles `from` and `to` onto the pixels `left` and `right`.
export function timeScale(from, to, left, right) {
  const perPixel = (to - from) / Math.max(right - left, 1);
  return {
    ...{ from, to, left, right, perPixel },
    x: (cycle) => left + (cycle - from) / perPixel,
    cycle: (x) => from + (x - left) * perPixel,
  };
}

// About the cycle `centre`, which stays where it is.
export function zoom(factor, centre, { from, to } = state) {
  showCycles(centre - (centre - from) * factor, centre + (to - centre) * factor);
}

export function zoomOnSelection(factor) {
  const selected = state.launch.events?.issues.cycle[state.event];
  const isInView = selected >= state.from && selected <= state.to;
  zoom(factor, isInView ? selected : (state.from + state.to) / 2);
}

export function pan(cycles, { from, to } = state) {
  showCycles(from + cycles, to + cycles);
}

// `view` gives its `scale()`, and can `describe(x, y)` and `pick(x, y)`. Left of the scale, the
// wheel scrolls as usual.
export function makeNavigable(canvas, view) {
  let drag = null;
  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    drag = { x: event.clientX, scale: view.scale(), hasMoved: false };
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!drag) return showTip(event, view.describe(event.offsetX, event.offsetY));
    drag.hasMoved ||= Math.abs(event.clientX - drag.x) > CLICK_SLACK;
    if (drag.hasMoved) pan((drag.x - event.clientX) * drag.scale.perPixel, drag.scale);
    return hideTip();
  });
  canvas.addEventListener("pointerup", (event) => {
    if (drag && !drag.hasMoved) view.pick(event.offsetX, event.offsetY);
  });
  canvas.addEventListener("lostpointercapture", () => {
    drag = null;
  });
  canvas.addEventListener("pointerleave", hideTip);
  canvas.addEventListener("wheel", (event) => onWheel(event, view.scale()), { passive: false });
}

function onWheel(event, scale) {
  if (event.offsetX < scale.left) return;
  event.preventDefault();
  hideTip();
  if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
    pan((event.deltaX || event.deltaY) * scale.perPixel, scale);
  } else {
    zoom(ZOOM_FOR_A_PIXEL ** event.deltaY, scale.cycle(event.offsetX), scale);
  }
}

export function drawAxis(context, scale, y) {
  const em = textSize();
  context.fillStyle = themeColour("muted");
  context.textAlign = "right";
  context.fillText("modelled cycle", scale.left - 8, y);
  context.textAlign = "left";
  for (const cycle of roundSteps(scale.from, scale.to, 7 * em * scale.perPixel)) {
    const [x, label] = [Math.round(scale.x(cycle)), whole(cycle)];
    context.fillRect(x, y - 0.4 * em, 1, em);
    if (x + 4 + context.measureText(label).width < scale.right) context.fillText(label, x + 4, y);
  }
}

// A line through the selected event, if it is in view.
export function drawCursor(context, scale, top, bottom) {
  const x = scale.x(state.launch.events.issues.cycle[state.event]);
  context.fillStyle = themeColour("text");
  if (x >= scale.left && x <= scale.right) context.fillRect(Math.floor(x), top, 1, bottom - top);
}
