// Opens the trace, and draws the panels of the current view.

import { drawAccess, drawSites } from "./access.js";
import { drawCompare } from "./compare.js";
import { byId, hideTip, stylesOfFrame } from "./dom.js";
import { keepingFocus } from "./focus.js";
import { drawHeader } from "./header.js";
import { onKey } from "./keys.js";
import { Launch } from "./launch.js";
import { followLink, hasAddress, writeLink } from "./link.js";
import { drawMask } from "./mask.js";
import { drawSource } from "./source.js";
import { isDark, page, state, update } from "./state.js";
import { drawSummary } from "./summary.js";
import { drawTimeline } from "./timeline.js";
import { unpack } from "./unpack.js";
import { drawVerdict } from "./verdict.js";

// In the order of drawing: those that measure their room come after those that take some.
const PANELS = {
  verdict: drawVerdict,
  summary: drawSummary,
  compare: drawCompare,
  sites: drawSites,
  source: drawSource,
  access: drawAccess,
  mask: drawMask,
  timeline: drawTimeline,
};

const LAYOUTS = {
  untimed: ["verdict", "source"],
  fault: ["verdict", "source", "access"],
  overview: ["verdict", "source", "timeline"],
  scalar: ["verdict", "source", "timeline"],
  summary: ["verdict", "summary"],
  source: ["source"],
  timeline: ["timeline"],
  memory: ["sites", "access"],
  divergence: ["source", "mask"],
  compare: ["compare"],
};

// With one lane there are no banks to clash on and no masks, so the source gets the room.
function overviewLayout() {
  if (!state.launch.timing) return state.fault ? "fault" : "untimed";
  return state.launch.machine.lanes > 1 || state.fault ? "overview" : "scalar";
}

// Beside the overview's source stands whichever picture tells more about the selection.
function sidePanel() {
  const { launch, pc, line } = state;
  if (state.fault) return "access";
  const isAccess = launch.worstRows.has(pc);
  const showsLanes = isAccess ? !launch.wasteOf(pc) && launch.isDivergent(line) : true;
  return showsLanes && launch.events ? "mask" : "access";
}

function drawPage() {
  const layout = state.view === "overview" ? overviewLayout() : state.view;
  const shown = [...LAYOUTS[layout], layout === "overview" && sidePanel()];
  document.documentElement.dataset.theme = isDark() ? "dark" : "light";
  document.documentElement.classList.toggle("large", state.isLarge);
  byId("panels").dataset.layout = layout;
  byId("status").hidden = true;
  stylesOfFrame.clear();
  drawHeader();
  for (const name of Object.keys(PANELS)) byId(name).hidden = !shown.includes(name);
  for (const [name, draw] of Object.entries(PANELS)) if (shown.includes(name)) draw();
  if (hasAddress()) writeLink();
}

async function openTrace() {
  const contents = await unpack(byId("contents").textContent);
  const launches = contents.launches.map((record) => new Launch(record, contents.runs));
  Object.assign(page, contents, { launches, draw: () => keepingFocus(state.view, drawPage) });
  followLink();
  addEventListener("hashchange", followLink);
  addEventListener("keydown", onKey);
  addEventListener("click", hideTip);
  addEventListener("fullscreenchange", () => update({ isLarge: !!document.fullscreenElement }));
  addEventListener("resize", () => update());
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => update());
}

openTrace().catch((error) => {
  byId("status").textContent = `This page cannot be opened: ${error.message}`;
});
