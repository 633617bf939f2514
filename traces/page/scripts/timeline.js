// Cores, their warps and the DMA engines against time.

import { blankCanvas, button, byId, fill, html, onChange, textSize, themeColour } from "./dom.js";
import { counted, whole } from "./numbers.js";
import { causeChip, emptyNote, heading, swatch } from "./pieces.js";
import { isDark, selectEvent, selectPc, showAll, state, update } from "./state.js";
import {
  drawBarriers,
  drawCaptions,
  drawEdges,
  drawLineTicks,
  drawSelection,
  drawTransfers,
  transferBand,
} from "./timeline_marks.js";
import { layOutRows } from "./timeline_rows.js";
import { inks, spanAt, Tiles, typicalSpan } from "./timeline_tiles.js";
import { drawAxis, drawCursor, makeNavigable, timeScale, zoomOnSelection } from "./viewport.js";

const ROOMY_WARP = 6; // All cores open if every warp then gets this many pixels.

const timeline = {
  canvas: html("canvas", { role: "img", "aria-label": "Cores and warps against time" }),
  filler: html("div"),
  scroller: html("div.scroller", { onscroll: () => update() }),
  toggled: new Map(), // The cores that the user opened or closed
  rows: [],
  tiles: null,
  scale: null,
  ruler: 0, // The height above the rows
};
timeline.scroller.append(timeline.canvas, timeline.filler);
makeNavigable(timeline.canvas, { scale: () => timeline.scale, describe: describeAt, pick: pickAt });

const buildTimeline = onChange(
  () => [state.launch, state.cause],
  () => {
    const { events, timing } = state.launch;
    const partial = timing.detail?.partial ?? "";
    const controls = events && [
      button("−", "Zoom out (s)", () => zoomOnSelection(2)),
      button("+", "Zoom in (w)", () => zoomOnSelection(1 / 2)),
      button("Fit", "Show all (0)", showAll),
    ];
    const { scrollTop } = timeline.scroller;
    fill(
      byId("timeline"),
      heading("Timeline", html("span.spacer", partial && html("span.partial", partial)), controls),
      events ? [timeline.scroller, legend(events)] : emptyNote("No events fell within the window."),
    );
    timeline.scroller.scrollTop = scrollTop;
  },
);

function legend(events) {
  const { causes, machine } = state.launch;
  const { issue } = inks();
  const key = (name, text, hint) =>
    html("span.chip", { title: hint }, html(`i.swatch.${name}`), text);
  return html(
    "div.legend",
    causes.map((cause, i) => (i === issue || events.waits[i] > 0) && causeChip(cause)),
    machine.warps > 1 &&
      events.waits[issue] > 0 &&
      key("ready", "ready", "Ready, while other warps issue"),
    events.barriers.pc.length > 0 &&
      key("release", "barrier releases", "Drawn where there is room"),
    events.transfers.is_write.includes(0) && key("copy-in", "transfer in", "From global memory"),
    events.transfers.is_write.includes(1) && key("copy-out", "transfer out", "To global memory"),
  );
}

function selectedCore() {
  const { cores, issues } = state.launch.events;
  return cores.get(issues.core[state.event]) ?? cores.values().next().value;
}

const arrangeRows = onChange(
  () => [
    state.launch,
    timeline.toggled,
    timeline.scroller.clientHeight,
    selectedCore(),
    textSize(),
  ],
  () => {
    const { events } = state.launch;
    const room = timeline.scroller.clientHeight - timeline.ruler;
    const tracks = [...events.cores.values()].reduce((n, core) => n + core.contexts.size + 2, 0);
    const isOpen = (core) =>
      timeline.toggled.get(core) ?? (tracks * ROOMY_WARP <= room || core === selectedCore());
    timeline.rows = layOutRows(events, isOpen, room, textSize());
    const last = timeline.rows.at(-1);
    timeline.filler.style.height = `${Math.max(0, last.y + last.height - room)}px`;
  },
);

function visibleRows() {
  const { scrollTop, clientHeight } = timeline.scroller;
  return timeline.rows.filter(
    ({ y, height }) => y + height > scrollTop && y < scrollTop + clientHeight,
  );
}

const renewTiles = onChange(
  () => [timeline.rows, timeline.scroller.scrollTop, state.cause, isDark()],
  () => {
    const { scrollTop, clientHeight } = timeline.scroller;
    timeline.tiles = new Tiles(visibleRows(), Math.round(scrollTop), clientHeight);
  },
);

export function drawTimeline() {
  buildTimeline();
  const { events } = state.launch;
  const { clientWidth: width, clientHeight: height } = timeline.scroller;
  if (!events || !width || !height) return;
  const em = textSize();
  timeline.ruler = Math.round(2.3 * em);
  timeline.scale = timeScale(state.from, state.to, Math.round(7.4 * em), width);
  arrangeRows();
  renewTiles();
  const { scale, ruler } = timeline;
  const context = blankCanvas(timeline.canvas, width, height);
  drawAxis(context, scale, 0.7 * em);
  context.textAlign = "right";
  context.fillStyle = themeColour("accent");
  context.fillText(state.launch.nameOf(state.line), scale.left - 8, 1.85 * em);
  drawLineTicks(context, scale, 1.55 * em, 0.6 * em);
  within(context, [0, ruler, scale.left, height], () => drawLabels(context, scale.left, em));
  within(context, [scale.left, ruler, width, height], () => drawRows(context, scale));
  const last = timeline.rows.at(-1);
  drawCursor(context, scale, 1.3 * em, ruler + last.y + last.height - timeline.scroller.scrollTop);
}

// Draws in the rows' own coordinates, clipped to `box`.
function within(context, box, draw) {
  context.save();
  context.beginPath();
  context.rect(...box);
  context.clip();
  context.translate(0, timeline.ruler - Math.round(timeline.scroller.scrollTop));
  draw();
  context.restore();
}

function drawLabels(context, right, em) {
  let taken = -Infinity;
  for (const row of visibleRows().filter(({ label }) => label)) {
    const [y, isMain] = [row.y + row.height / 2 + 1, row.kind === "core" || row.kind === "engine"];
    const next = timeline.rows.find((other) => other.y > row.y && other.kind === "core");
    const isCrowded = !isMain && next && next.y + next.height / 2 - y < 0.85 * em;
    if (y - taken < 0.85 * em || isCrowded) continue;
    taken = y;
    context.fillStyle = themeColour(isMain ? "text" : "muted");
    context.fillText(row.label, right - 8, y);
  }
}

function drawRows(context, scale) {
  const { events } = state.launch;
  const rows = visibleRows();
  context.fillStyle = themeColour("track");
  for (const row of rows) context.fillRect(scale.left, row.y, scale.right, row.height);
  timeline.tiles.draw(context, scale);
  for (const row of rows) {
    if (row.transfers) drawTransfers(context, scale, row);
    else for (const draw of [drawEdges, drawCaptions, drawBarriers]) draw(context, scale, row);
  }
  if (state.event < 0) return;
  const own = timeline.rows.find((row) => row.events === events.trackOf(state.event));
  drawSelection(context, scale, own ?? timeline.rows.find((row) => row.core === selectedCore()));
}

// What lies under the pointer: a row, and in it a transfer, or an event and the ink of its span.
function targetAt(x, pointerY) {
  const y = pointerY - timeline.ruler + timeline.scroller.scrollTop;
  const row = timeline.rows.find((each) => y >= each.y && y < each.y + each.height + 1);
  if (!row || pointerY < timeline.ruler) return {};
  if (x < timeline.scale.left) return { row, isLabel: true };
  const time = timeline.scale.cycle(x);
  if (row.transfers) {
    const { start, end, is_write: isWrite } = state.launch.events.transfers;
    const slack = timeline.scale.perPixel;
    const transfer = row.transfers.findLast((each) => {
      const [top, height] = transferBand(row, isWrite[each]);
      return (
        start[each] - slack <= time && time <= end[each] + slack && y >= top && y <= top + height
      );
    });
    return { row, transfer };
  }
  const palette = inks();
  return { row, ...typicalSpan(row, spanAt(row, time, palette), time, palette) };
}

function pickAt(x, y) {
  const { row, isLabel, transfer, event, ink } = targetAt(x, y);
  const { events } = state.launch;
  const { issue, ready } = inks();
  if (isLabel && row.kind === "core") {
    const isOpen = timeline.rows.some((each) => each.kind === "warp" && each.core === row.core);
    timeline.toggled = new Map(timeline.toggled).set(row.core, !isOpen);
    update();
  } else if (transfer !== undefined) {
    const start = events.startOf(transfer);
    if (start === undefined) selectPc(events.transfers.pc[transfer]);
    else selectEvent(start);
  } else if (event !== undefined) {
    selectEvent(ink === issue || ink === ready ? event : events.awaited(event));
  }
}

function describeAt(x, y) {
  const { transfer, event, ink, start, end } = targetAt(x, y);
  if (transfer !== undefined) return describeTransfer(transfer);
  if (event === undefined) return null;
  const { events, machine } = state.launch;
  const { issues } = events;
  const palette = inks();
  const { label, colour, meaning } = palette.all[ink];
  const pc = (ink === palette.issue ? issues.pc : issues.blamed_pc)[event];
  return [
    html(
      "div",
      swatch(colour),
      html("b", label),
      ` for ${counted(end - start, "cycle")} from ${whole(start)}`,
    ),
    html("div.muted", meaning),
    describePc(pc),
    html(
      "div.muted",
      `core ${issues.core[event]}, ${state.launch.describeGroup(issues.group[event])}, warp ${issues.warp[event]}, `,
      `${events.activeLanes(event)} of ${counted(machine.lanes, "lane")}`,
    ),
  ];
}

function describeTransfer(row) {
  const {
    cycle,
    start,
    end,
    bytes,
    is_write: isWrite,
    pc,
    core,
    group,
  } = state.launch.events.transfers;
  return [
    html(
      "b",
      `${counted(bytes[row], "byte")} ${isWrite[row] ? "out to" : "in from"} global memory`,
    ),
    html(
      "div",
      `asked for at ${whole(cycle[row])}, moved from ${whole(start[row])} to ${whole(end[row])}`,
    ),
    describePc(pc[row]),
    html("div.muted", `core ${core[row]}, ${state.launch.describeGroup(group[row])}`),
  ];
}

function describePc(pc) {
  const { launch } = state;
  const line = launch.pcLines[pc];
  return [
    html("div.cut", `${launch.nameOf(line)}: `, html("code", line.text.trim())),
    html("div.cut.muted", html("code", launch.instructions[pc].ir)),
  ];
}
