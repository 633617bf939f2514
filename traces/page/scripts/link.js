// The selection as the part of the address after "#". docs/viewer.md lists the keys.

import { best } from "./numbers.js";
import {
  page,
  selectEvent,
  selectLaunch,
  selectLine,
  selectPc,
  selectPlace,
  showCycles,
  showView,
  state,
  update,
  views,
} from "./state.js";

// Browsers limit how often the address may change.
const LINK_DELAY_MS = 150;
let linkTimer;
let lastLink = "";
let lastView = "";

export function followLink() {
  clearTimeout(linkTimer);
  lastLink = lastView = "";
  const link = new URLSearchParams(location.hash.slice(1));
  const number = (key) => (/^\d+(\.\d+)?$/.test(link.get(key)) ? Number(link.get(key)) : undefined);
  const oneOf = (key, choices, other) => choices.find((each) => each === link.get(key)) ?? other;

  const longest = best(page.launches, (launch) => launch.timing?.cycles ?? 0);
  const buggy = page.launches.find((launch) => launch.findings.length);
  const launch = page.launches[number("launch") - 1] ?? buggy ?? longest;
  selectLaunch(launch);
  const causes = launch.causes.map(({ name }) => name);
  const opened = (link.get("open") ?? "").split(",");
  showView(oneOf("view", views(), page.comparison ? "compare" : "overview"));
  update({
    theme: oneOf("theme", ["light", "dark"], ""),
    cause: oneOf("cause", causes, ""),
    lane: number("lane") < launch.machine.lanes ? Math.floor(number("lane")) : -1,
    pair: number("pair") ?? 0,
    opened: opened.map(linkedLine).filter(Boolean),
  });

  const cycles = launch.events?.issues.cycle ?? [];
  const event = number("event") ?? cycles.findIndex((cycle) => cycle >= number("cycle"));
  const line = linkedLine(link.get("line") ?? "");
  const fault = launch.faults[number("fault") - 1];
  if (fault) selectPlace(fault);
  else if (event in cycles) selectEvent(event);
  else if (number("pc") in launch.instructions) selectPc(number("pc"));
  else if (line) selectLine(line);
  if (number("from") < number("to")) showCycles(number("from"), number("to"));
}

// "14" is a line of the kernel's file, and "2:14" one of the third file.
function lineKey(line) {
  return line.file.index ? `${line.file.index}:${line.number}` : String(line.number);
}

function linkedLine(key) {
  const [number, index = 0] = key.split(":").map(Number).reverse();
  const file = state.launch.files[index];
  return file?.texts[number - 1] === undefined
    ? undefined
    : state.launch.lineAt({ file: file.file, line: number });
}

export function writeLink() {
  const link = `#${currentLink()}`;
  if (link === lastLink) return;
  clearTimeout(linkTimer);
  // Each view is a page in the browser's history, so that Back returns to the one before.
  if (lastView && lastView !== state.view) {
    history.replaceState(null, "", lastLink);
    history.pushState(null, "", link);
  } else {
    linkTimer = setTimeout(() => history.replaceState(null, "", link), LINK_DELAY_MS);
  }
  [lastLink, lastView] = [link, state.view];
}

// A page inside a notebook has no address of its own.
export function hasAddress() {
  return location.protocol !== "about:";
}

function currentLink() {
  const { events } = state.launch;
  const isZoomed = events && state.to - state.from < events.end - events.start;
  const keys = {
    view: state.view,
    launch: page.launches.length > 1 ? page.launches.indexOf(state.launch) + 1 : "",
    line: lineKey(state.line),
    pc: state.event < 0 ? state.pc : "",
    event: state.event,
    fault: state.launch.faults.indexOf(state.fault) + 1 || "",
    lane: state.lane,
    pair: state.pair || "",
    cause: state.cause,
    open: state.opened.map(lineKey).join(","),
    from: isZoomed ? Math.round(state.from) : "",
    to: isZoomed ? Math.round(state.to) : "",
    theme: state.theme,
  };
  const given = Object.entries(keys).filter(([, value]) => value !== "" && value !== -1);
  return given.map((pair) => pair.join("=")).join("&");
}
