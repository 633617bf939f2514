// What is drawn over the timeline's tiles: transfers, barriers, labels and the selection.

import { textSize, themeColour } from "./dom.js";
import { counted, firstAtLeast } from "./numbers.js";
import { state } from "./state.js";
import { eachSpan, inks, spanAt, typicalSpan } from "./timeline_tiles.js";

const CAPTION_ROOM = 30;
const BARRIER_ROOM = 7; // Closer than this on average, the marks would hide the colours.

// In a core's row, transfers in take the upper half and transfers out the lower.
export function transferBand(row, isWrite) {
  const height = row.kind === "engine" ? row.height : Math.floor(row.height / 2);
  return [isWrite ? row.y + row.height - height : row.y, height];
}

export function drawTransfers(context, scale, row) {
  const { cycle, start, end, bytes, core, is_write: isWrite } = state.launch.events.transfers;
  const colours = [themeColour("copy-in"), themeColour("copy-out")];
  const [edge, lettering] = [themeColour("panel"), 0.9 * textSize()];
  const painted = [-Infinity, -Infinity];
  for (const transfer of row.transfers) {
    if (end[transfer] < scale.from || cycle[transfer] > scale.to) continue;
    const side = isWrite[transfer] ? 1 : 0;
    const [asked, left, right] = [cycle, start, end].map((times) => scale.x(times[transfer]));
    if (Math.abs(right - painted[side]) < 0.5 && right - asked < 1) continue;
    painted[side] = right;
    const [y, height] = transferBand(row, side);
    context.fillStyle = colours[side];
    if (row.kind !== "engine") context.fillRect(asked, y + Math.floor(height / 2), left - asked, 1);
    context.fillRect(left, y, Math.max(right - left, 1), height);
    if (right - left < 5) continue;
    context.fillStyle = edge;
    context.fillRect(Math.floor(left), y, 1, height);
    const text =
      row.kind === "engine" ? `core ${core[transfer]}` : counted(bytes[transfer], "byte");
    if (height >= lettering)
      caption(context, scale, [left, right, y + height / 2], colours[side], [text]);
  }
}

// A line where each barrier releases: across a core's row, and the warps of its group.
export function drawBarriers(context, scale, row) {
  const { barriers, issues } = state.launch.events;
  const all = row.core.barriers;
  const [first, last] = [scale.from, scale.to].map((time) =>
    firstAtLeast(all, barriers.released, time),
  );
  if ((last - first) * BARRIER_ROOM > scale.right - scale.left) return;
  context.fillStyle = themeColour("text");
  for (const barrier of all.slice(first, last)) {
    const time = barriers.released[barrier];
    const x = Math.round(scale.x(time));
    const next = row.events[firstAtLeast(row.events, issues.cycle, time)];
    if (row.kind === "core") context.fillRect(x - 1, row.y, 2, Math.ceil(row.height / 3));
    else if (issues.group[next] === barriers.group[barrier]) {
      context.fillRect(x - 1, row.y, 2, row.height + 1);
    }
  }
}

// Close up, each block gets an edge.
export function drawEdges(context, scale, row) {
  if (scale.perPixel > 0.2 || row.height < 5) return;
  context.fillStyle = themeColour("panel");
  eachSpan(row, scale.from, scale.to, inks(), (start) => {
    context.fillRect(Math.floor(scale.x(start)), row.y, 1, row.height);
  });
}

// Blocks with room for a caption are found by probing, which costs the same at any zoom.
export function drawCaptions(context, scale, row) {
  const { launch } = state;
  const { issues } = launch.events;
  const palette = inks();
  for (let x = scale.left; x < scale.right && row.height >= 0.9 * textSize(); x += CAPTION_ROOM) {
    const own = spanAt(row, scale.cycle(x), palette);
    if (!own || own.end - own.start < CAPTION_ROOM * scale.perPixel) continue;
    const span = typicalSpan(row, own, scale.cycle(x), palette);
    const { label, colour, strength } = palette.all[span.ink];
    const isIssue = span.ink === palette.issue;
    const pc = (isIssue ? issues.pc : issues.blamed_pc)[span.event];
    const line = launch.nameOf(launch.pcLines[pc]);
    const full = isIssue ? `${line}: ${launch.instructions[pc].ir}` : `${label}, ${line}`;
    const extent = [scale.x(span.start), scale.x(span.end), row.y + row.height / 2];
    if (strength === 1) caption(context, scale, extent, colour, [full, line]);
    x = Math.max(x, extent[1] - CAPTION_ROOM / 2);
  }
}

// Writes the first of `texts` that fits on a block of `colour`.
function caption(context, scale, [start, end, y], colour, texts) {
  const left = Math.max(start, scale.left);
  const room = Math.min(end, scale.right) - left;
  if (room < CAPTION_ROOM) return;
  const text = texts.find((each) => context.measureText(each).width + 8 < room);
  const isPale = Number.parseInt(colour.slice(3, 5), 16) > 0x88;
  context.fillStyle = isPale ? "#14181f" : "#ffffff";
  context.textAlign = "left";
  if (text) context.fillText(text, left + 4, y + 1);
}

export function drawSelection(context, scale, row) {
  const { issues } = state.launch.events;
  const [start, cycles] = [issues.cycle[state.event], issues.cycles[state.event]];
  const box = [
    scale.x(start) - 2,
    row.y - 1,
    Math.max(cycles / scale.perPixel, 1) + 4,
    row.height + 2,
  ];
  context.lineWidth = 2;
  context.strokeStyle = themeColour("text");
  context.strokeRect(...box);
}

// A tick wherever the selected line issues.
export function drawLineTicks(context, scale, y, height) {
  const { events } = state.launch;
  const { cycle } = events.issues;
  const runs = events.ofPcs(state.line.pcs);
  context.fillStyle = themeColour("accent");
  for (let i = firstAtLeast(runs, cycle, scale.from); cycle[runs[i]] < scale.to; ) {
    const x = Math.floor(scale.x(cycle[runs[i]]));
    context.fillRect(x, y, Math.max(1, 1 / scale.perPixel), height);
    i = Math.max(i + 1, firstAtLeast(runs, cycle, scale.cycle(x + 1)));
  }
}
