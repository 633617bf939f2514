// The active mask of one warp over time, which shows its divergence.

import { blankCanvas, button, byId, fill, html, onChange, textSize, themeColour } from "./dom.js";
import {
  best,
  clamp,
  counted,
  firstAtLeast,
  percent,
  rounded,
  sum,
  upTo,
  whole,
} from "./numbers.js";
import { emptyNote, heading } from "./pieces.js";
import { selectEvent, state, toggleLane } from "./state.js";
import { drawAxis, drawCursor, makeNavigable, timeScale } from "./viewport.js";

const mask = {
  canvas: html("canvas", { role: "img", "aria-label": "Each lane's activity against time" }),
  holder: html("div.picture"),
  warp: null, // Its events
  stretches: [], // Of time in which the line and the mask stay the same
  laneShares: [],
  scale: null,
  top: 0,
  pitch: 1,
};
mask.holder.append(mask.canvas);
makeNavigable(mask.canvas, { scale: () => mask.scale, describe: describeLaneAt, pick: pickLaneAt });

function selectedWarp() {
  const { events } = state.launch;
  const own =
    state.event >= 0 && events?.warps.find((warp) => events.isSameWarp(warp[0], state.event));
  return own || events?.warps[0];
}

function meanLanes(warp) {
  return (
    warp.reduce((total, event) => total + state.launch.events.activeLanes(event), 0) / warp.length
  );
}

// Stays on the selected instruction, if that warp ran it.
function selectWarp(warp) {
  if (!warp) return;
  const { pc } = state.launch.events.issues;
  selectEvent(warp.find((event) => pc[event] === state.pc) ?? warp[0]);
}

export function stepWarp(direction) {
  const warps = state.launch.events?.warps ?? [];
  selectWarp(warps[warps.indexOf(selectedWarp()) + direction]);
}

export function stepInstruction(direction) {
  const warp = selectedWarp() ?? [];
  const next = warp[warp.indexOf(state.event) + direction];
  if (next !== undefined) selectEvent(next);
}

function selectMostDivergent() {
  const { events, machine } = state.launch;
  selectWarp(best(events.warps, (warp) => warp.length * (machine.lanes - meanLanes(warp))));
}

// An instruction's mask holds from the issue before it, since the warp waits with that mask.
function findStretches(warp) {
  const { events, pcLines } = state.launch;
  const { cycle, cycles, pc, mask_low: low, mask_high: high } = events.issues;
  const stretches = [];
  for (const event of warp) {
    const last = stretches.at(-1);
    const [line, end] = [pcLines[pc[event]], cycle[event] + cycles[event]];
    if (last?.line === line && low[last.event] === low[event] && high[last.event] === high[event]) {
      Object.assign(last, { end, count: last.count + 1 });
    } else {
      stretches.push({
        event,
        line,
        start: Math.min(last?.end ?? end, cycle[event]),
        end,
        count: 1,
      });
    }
  }
  return stretches;
}

const buildMask = onChange(
  () => [state.launch, selectedWarp()],
  () => {
    const { events, machine, timing, total } = state.launch;
    mask.warp = selectedWarp();
    if (!mask.warp || machine.lanes === 1) {
      const note = mask.warp
        ? "This machine has no warps, so nothing diverges."
        : "No warp was recorded.";
      fill(byId("mask"), heading("Active lanes"), emptyNote(note));
      return;
    }
    const { warp } = mask;
    mask.stretches = findStretches(warp);
    const runsOf = (lane) =>
      sum(mask.stretches.map(({ event, count }) => count * events.isActive(event, lane)));
    mask.laneShares = upTo(machine.lanes).map((lane) => percent(runsOf(lane), warp.length));
    const position = events.warps.indexOf(warp);
    const who = `${state.launch.describeGroup(events.issues.group[warp[0]])}, warp ${events.issues.warp[warp[0]]}`;
    const key = (name, text) => html("span.chip", html(`i.swatch.${name}`), text);
    fill(
      byId("mask"),
      heading(
        "Active lanes",
        html("span.muted.spacer", who),
        button("‹", "Previous warp ([)", () => stepWarp(-1), position > 0),
        button("›", "Next warp (])", () => stepWarp(1), position + 1 < events.warps.length),
        button("Worst", "The warp that wastes most lanes", selectMostDivergent),
      ),
      html(
        "p.outcome",
        html("b", `${rounded(meanLanes(warp))} of ${machine.lanes} lanes active on average`),
        html("span.muted", `${rounded(total.lanes)} over the whole launch`),
      ),
      mask.holder,
      html(
        "div.legend",
        key("chosen", "active on the selected line"),
        key("active", "active"),
        key("off", "masked off"),
        events.window.is_partial &&
          html("span.partial", { title: timing.detail.partial }, "Partial detail"),
      ),
    );
  },
);

export function drawMask() {
  buildMask();
  const { clientWidth: width, clientHeight: height } = mask.holder;
  if (!width || !height) return;
  const em = textSize();
  const [start, end] = [mask.stretches[0].start, mask.stretches.at(-1).end];
  const [from, to] = [Math.max(start, state.from), Math.min(end, state.to)];
  const span = from < to ? [from, to] : [start, end];
  const { lanes } = state.launch.machine;
  mask.scale = timeScale(...span, Math.round(7.4 * em), Math.round(width - 3.2 * em));
  mask.top = Math.round(3 * em);
  mask.pitch = clamp(Math.floor((height - mask.top) / lanes), 2, Math.floor(3 * em));
  const context = blankCanvas(mask.canvas, width, height);
  drawAxis(context, mask.scale, 0.7 * em);
  const inView = mask.stretches.filter((each) => each.end > span[0] && each.start < span[1]);
  drawLineBand(context, inView, em);
  drawLanes(context, inView);
  drawLaneLabels(context, em);
  drawCursor(context, mask.scale, 1.3 * em, mask.top + lanes * mask.pitch);
}

function extentOf({ start, end }) {
  const { left, right, x } = mask.scale;
  return [start, end].map((cycle) => Math.round(clamp(x(cycle), left, right)));
}

function drawLineBand(context, stretches, em) {
  const [y, height] = [1.5 * em, 1.25 * em];
  context.textAlign = "right";
  context.fillText("line", mask.scale.left - 8, y + height / 2 + 1);
  context.textAlign = "center";
  const colours = ["track", "text", "accent", "panel"].map(themeColour);
  for (let first = 0, i = 1; i <= stretches.length; i++) {
    const { line, start } = stretches[first];
    if (stretches[i]?.line === line) continue;
    const [left, right] = extentOf({ start, end: stretches[i - 1].end });
    first = i;
    if (right === left) continue;
    const [behind, ink] = line === state.line ? colours.slice(2) : colours;
    context.fillStyle = behind;
    context.fillRect(left, y, Math.max(right - left - 1, 1), height);
    context.fillStyle = ink;
    const names = line.file.index ? [state.launch.nameOf(line), `:${line.number}`] : [line.number];
    const name = names.find((each) => context.measureText(each).width + 2 < right - left);
    if (name) context.fillText(name, (left + right) / 2, y + height / 2 + 1);
  }
}

// Each column of pixels shows the stretch at its middle, so a column is always a real mask.
function drawLanes(context, stretches) {
  const { events, machine } = state.launch;
  const { top, pitch, scale } = mask;
  const [active, chosen] = [themeColour("active"), themeColour("accent")];
  context.fillStyle = themeColour("track");
  context.fillRect(scale.left, top, scale.right - scale.left, machine.lanes * pitch);
  for (const stretch of stretches) {
    const [left, right] = extentOf(stretch);
    context.fillStyle = stretch.line === state.line ? chosen : active;
    for (let lane = 0; lane < machine.lanes && left < right; lane++) {
      if (events.isActive(stretch.event, lane))
        context.fillRect(left, top + lane * pitch, right - left, pitch);
    }
  }
  for (let lane = 1; lane <= machine.lanes && pitch > 4; lane++) {
    context.clearRect(scale.left, top + lane * pitch - 1, scale.right - scale.left, 1);
  }
}

function drawLaneLabels(context, em) {
  const { top, pitch, scale, laneShares } = mask;
  // An odd step, so that the shares shown are not all of even lanes
  const step = Math.ceil((0.9 * em) / pitch) | 1;
  context.textAlign = "right";
  context.fillStyle = themeColour("muted");
  context.fillText("active", scale.right + 3.1 * em, top - 0.85 * em);
  for (let lane = 0; lane < laneShares.length; lane += step) {
    const y = top + (lane + 0.5) * pitch;
    context.fillText(`lane ${lane}`, scale.left - 8, y);
    context.fillText(laneShares[lane], scale.right + 3.1 * em, y);
  }
  if (state.lane < 0) return;
  context.strokeStyle = themeColour("text");
  context.strokeRect(
    scale.left - 0.5,
    top + state.lane * pitch - 0.5,
    scale.right - scale.left,
    pitch,
  );
}

function laneAt(x, y) {
  const { events, machine } = state.launch;
  const lane = Math.floor((y - mask.top) / mask.pitch);
  const index = firstAtLeast(mask.warp, events.issues.cycle, Math.floor(mask.scale.cycle(x)));
  const event = x >= mask.scale.left ? mask.warp[index] : undefined;
  return { lane: lane >= 0 && lane < machine.lanes ? lane : -1, event };
}

function pickLaneAt(x, y) {
  const { lane, event } = laneAt(x, y);
  if (event !== undefined) selectEvent(event);
  else toggleLane(lane);
}

function describeLaneAt(x, y) {
  const { launch } = state;
  const { events } = launch;
  const { lane, event } = laneAt(x, y);
  if (event === undefined) return null;
  const { group, warp, pc, cycle } = events.issues;
  const line = launch.pcLines[pc[event]];
  const item = launch.describeItem(group[event], warp[event], lane);
  const status = events.isActive(event, lane) ? "active" : "masked off";
  return [
    html(
      "b",
      `${counted(events.activeLanes(event), "lane")} active at cycle ${whole(cycle[event])}`,
    ),
    html("div.cut", `${launch.nameOf(line)}: `, html("code", line.text.trim())),
    lane >= 0 && html("div.muted", `lane ${lane}, ${item}: ${status}`),
  ];
}
