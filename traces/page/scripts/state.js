// What is selected. Every view reads this and changes it only through these functions, which is
// what links the views.

import { best, clamp } from "./numbers.js";

const TIMED_VIEWS = ["summary", "source", "timeline", "memory", "divergence"];
const SHORTEST_SPAN = 8;

export const page = { launches: [], comparison: null, modelled: "", untimed: "", draw: null };

export const state = {
  view: "overview",
  theme: "", // Empty to follow the system
  launch: null,
  line: null,
  pc: -1,
  event: -1,
  lane: -1,
  fault: null, // The finding, or the note of one, whose access is shown
  cause: "", // The one to highlight
  opened: [], // Lines that show their IR
  pair: 0, // The access that the comparison draws
  isLarge: false, // Whether the text is enlarged for a slide
  from: 0, // The cycles in view
  to: 1,
};

let isDrawPending = false;

export function update(changes = {}) {
  Object.assign(state, changes);
  if (isDrawPending) return;
  isDrawPending = true;
  requestAnimationFrame(() => {
    isDrawPending = false;
    page.draw();
  });
}

export function views() {
  const timed = state.launch.timing ? TIMED_VIEWS : [];
  return ["overview", ...timed, ...(page.comparison ? ["compare"] : [])];
}

// Starts on what most needs a look: a bug, else the best advice on an instruction, else the
// costliest line.
export function selectLaunch(launch) {
  update({ launch, opened: [], lane: -1 });
  showAll();
  const buggy = launch.lines.find((line) => line.findings.some((each) => !each.isWarning));
  const advice = launch.timing?.advice.find(({ pc }) => launch.instructions[pc].ir);
  if (buggy) selectPlace(launch.findings.find((finding) => launch.lineAt(finding) === buggy));
  else if (advice) selectPc(advice.pc);
  else selectLine(best(launch.lines, (line) => (line.cost.counters.runs ? line.cost.cycles : 0)));
  showView(views().includes(state.view) ? state.view : "overview");
}

// The memory view has nothing to show of other instructions, so it starts on the worst access.
export function showView(view) {
  update({ view });
  const { launch, pc } = state;
  if (view !== "memory" || state.fault || launch.worstRows.has(pc)) return;
  const [worst] = launch.rankAccesses([...launch.worstRows.keys()]);
  if (worst !== undefined) selectPc(worst);
}

// `place` is a finding or one of its notes.
export function selectPlace(place) {
  const { launch } = state;
  // An undefined value is found where it is used, but a note has the access that it came from.
  const fault = [place, ...(place.related ?? [])].find((each) => launch.faults.includes(each));
  if (!fault) return selectLine(launch.lineAt(place));
  const event = launch.eventOf(fault.access);
  if (event >= 0) selectEvent(event);
  const { pc } = fault.access;
  return update({ line: launch.lineAt(place) ?? launch.pcLines[pc], pc, event, fault });
}

export function selectLine(line) {
  const pc = state.launch.mainPc(line);
  if (pc < 0) update({ line, pc, event: -1, fault: null });
  else selectPc(pc);
}

export function selectPc(pc) {
  const { launch } = state;
  const worst = launch.worstRows.get(pc);
  let event = launch.events?.tellingRun(pc, worst !== undefined) ?? -1;
  if (event >= 0 && worst !== undefined) {
    // With no event, the memory view shows the launch's worst, which lies outside the window.
    const { used, fewest } = launch.timing.worst_accesses;
    if (launch.events.wasteOf(event) < used[worst] - fewest[worst]) event = -1;
  }
  if (event >= 0) selectEvent(event);
  else update({ line: launch.pcLines[pc], pc, event, fault: null });
}

export function selectEvent(event) {
  const { issues } = state.launch.events;
  const [pc, cycle] = [issues.pc[event], issues.cycle[event]];
  update({ line: state.launch.pcLines[pc], pc, event, fault: null });
  const half = (state.to - state.from) / 2;
  if (cycle < state.from || cycle > state.to) showCycles(cycle - half, cycle + half);
}

// Goes to the next or previous of `events`, which are in order of time.
export function stepThrough(events, direction) {
  const next =
    direction > 0
      ? events.find((event) => event > state.event)
      : events.findLast((event) => event < state.event);
  if (next !== undefined) selectEvent(next);
}

export function toggleOpened(line) {
  const others = state.opened.filter((each) => each !== line);
  update({ opened: state.opened.includes(line) ? others : [...others, line] });
}

export function toggleLane(lane) {
  update({ lane: state.lane === lane ? -1 : lane });
}

export function showCycles(from, to) {
  const { start, end } = state.launch.events ?? { start: 0, end: 1 };
  const span = Math.min(Math.max(to - from, SHORTEST_SPAN), end - start);
  const first = clamp(from, start, end - span);
  update({ from: first, to: first + span });
}

export function showAll() {
  showCycles(0, Infinity);
}

export function isDark() {
  return state.theme ? state.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
}
