// Small parts that several views use.

import { html, withTip } from "./dom.js";
import { percent, sum, whole } from "./numbers.js";
import { selectPc, selectPlace, state, update } from "./state.js";

export function heading(title, ...rest) {
  return html("div.heading", html("h2", title), rest);
}

export function swatch(colour) {
  return html("i.swatch", { style: { background: colour } });
}

// The causes that have cycles, each with its `cycles`, the largest first.
export function rankCauses(cycles, causes = state.launch.causes) {
  const all = causes.map((cause, i) => ({ ...cause, cycles: cycles[i] }));
  return all.filter((cause) => cause.cycles).sort((one, other) => other.cycles - one.cycles);
}

export function isDimmed(causeName) {
  return state.cause !== "" && state.cause !== causeName;
}

// A bar split by cause, which is full at `most` cycles.
export function causeBar(cycles, most, causes = state.launch.causes) {
  const parts = causes.map((cause, i) => {
    const style = { width: `${(100 * cycles[i]) / most}%`, background: cause.colour };
    return cycles[i] > 0 && html(isDimmed(cause.name) ? "i.dimmed" : "i", { style });
  });
  const describe = () =>
    rankCauses(cycles, causes).map((cause) =>
      html(
        "div",
        swatch(cause.colour),
        `${cause.label}: ${whole(cause.cycles)} (${percent(cause.cycles, sum(cycles))})`,
      ),
    );
  return html("div.bar", withTip(describe), parts);
}

// An entry of a legend. A click highlights its cause everywhere.
export function causeChip(cause, ...rest) {
  const attributes = {
    type: "button",
    title: cause.meaning,
    "aria-pressed": String(state.cause === cause.name),
    onclick: () => update({ cause: state.cause === cause.name ? "" : cause.name }),
  };
  return html("button.chip", attributes, swatch(cause.colour), cause.label, rest);
}

// Messages quote source text between backticks.
export function message(text) {
  return text.split("`").map((part, i) => (i % 2 ? html("code", part) : part));
}

function placeLink(text, select) {
  const onclick = (event) => {
    event.stopPropagation();
    select();
    if (state.view === "summary" || state.fault) update({ view: "overview" });
  };
  return html("button.link", { type: "button", onclick }, text);
}

function lineLink(place) {
  const line = state.launch.lineAt(place);
  return line && placeLink(state.launch.nameOf(line), () => selectPlace(place));
}

export function findingNote(finding, isBrief = false) {
  const details = [
    finding.related.map((note) => html("div.aside", lineLink(note), " ", message(note.message))),
    finding.fix && html("div.aside", html("b", "Fix "), message(finding.fix)),
  ];
  return html(
    finding.isWarning ? "div.note.warning" : "div.note.finding",
    html("b", finding.isWarning && "warning: ", finding.kind),
    [" ", lineLink(finding), " ", message(finding.message)],
    finding.count > 1 && html("span.muted", ` (${whole(finding.count)} times)`),
    !isBrief && details,
  );
}

export function objectionNote({ title, detail }, prefix = "") {
  return html("div.note.finding", html("b", prefix, title), " ", detail);
}

// One for each buffer that a launch file's run got wrong, with the first wrong values.
export function mismatchNotes(isBrief = false) {
  const wrong = state.launch.run.expectations.filter(({ met }) => !met);
  return wrong.map(({ buffer, message: text, mismatches }) =>
    html(
      "div.note.finding",
      !isBrief && [html("b", buffer === null ? "unexpected" : "wrong results"), ` ${text}`],
      mismatches.slice(0, isBrief ? 3 : undefined).map((each) => html("div", each)),
    ),
  );
}

export function adviceNote(advice) {
  const link = placeLink("Advice", () => selectPc(advice.pc));
  return html("div.note.advice", html("b", link), " ", message(advice.message));
}

export function outputCard() {
  const { output } = state.launch;
  return output !== "" && html("div.card", html("h2", "Output"), html("pre.output", output));
}

export function emptyNote(text) {
  return html("p.empty", text);
}

// `columns` are headings, and one that starts with ">" stands over numbers.
export function table(columns, rows) {
  const cell = (text) => (text[0] === ">" ? html("th.number", text.slice(1)) : html("th", text));
  return html("table", html("thead", html("tr", columns.map(cell))), html("tbody", rows));
}

// Scrolls `box` alone, since scrollIntoView would also move a notebook around the page.
// `margin` is the height of whatever covers the foot of the box.
export function reveal(box, node, margin) {
  const [outer, inner] = [box, node].map((each) => each.getBoundingClientRect());
  if (inner.top < outer.top + 2 * inner.height || inner.bottom > outer.bottom - margin) {
    box.scrollTop += inner.top - outer.top - outer.height / 2;
  }
}
