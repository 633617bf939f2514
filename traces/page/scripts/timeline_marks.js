// What is drawn over the timeline's tiles: transfers, barriers, labels and the selection.

import { textSize, themeColour } from "./dom.js";
import { firstAtLeast } from "./numbers.js";
import { state } from "./state.js";
import { eachSpan, inks } from "./timeline_tiles.js";

const BARRIER_ROOM = 7; // Closer than this on average, the marks would hide the colours.

// In a core's row, transfers in take the upper half and transfers out the lower.
export function transferBand(row, isWrite) {
  const height = row.kind === "engine" ? row.height : Math.floor(row.height / 2);
  return [isWrite ? row.y + row.height - height : row.y, height];
}

export function drawTransfers(context, scale, row) {
  const { cycle, start, end, is_write: isWrite } = state.launch.events.transfers;
  const colours = [themeColour("copy-in"), themeColour("copy-out")];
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
    context.fillStyle = themeColour("panel");
    if (right - left > 5) context.fillRect(Math.floor(left), y, 1, height);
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

// Close up, each block gets an edge, and names its line if there is room.
export function drawCaptions(context, scale, row) {
  const { launch } = state;
  const { issues } = launch.events;
  const [first, last] = [scale.from, scale.to].map((time) =>
    firstAtLeast(row.events, issues.cycle, time),
  );
  if (row.height < 0.9 * textSize() || last - first > (scale.right - scale.left) / 3) return;
  const palette = inks();
  const edge = themeColour("panel");
  context.textAlign = "left";
  eachSpan(row.events, scale.from, scale.to, palette, (start, end, ink, event) => {
    const left = Math.max(scale.x(start), scale.left);
    const room = Math.min(scale.x(end), scale.right) - left;
    context.fillStyle = edge;
    if (scale.perPixel < 0.2) context.fillRect(Math.floor(scale.x(start)), row.y, 1, row.height);
    const { label, colour, strength } = palette.all[ink];
    if (strength < 1 || room < 20) return;
    const pc = (ink === palette.issue ? issues.pc : issues.blamed_pc)[event];
    const line = launch.nameOf(launch.pcLines[pc]);
    const full =
      ink === palette.issue ? `${line}: ${launch.instructions[pc].ir}` : `${label}, ${line}`;
    const text = [full, line].find((each) => context.measureText(each).width + 8 < room);
    context.fillStyle = isPale(colour) ? "#14181f" : "#ffffff";
    if (text) context.fillText(text, left + 4, row.y + row.height / 2 + 1);
  });
}

function isPale(colour) {
  return Number.parseInt(colour.slice(3, 5), 16) > 0x88;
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
