// The answer first: what bounds the launch, where its cycles go and what to do about it.

import { byId, fill, html, onChange } from "./dom.js";
import { counted, percent, whole } from "./numbers.js";
import {
  adviceNote,
  causeBar,
  causeChip,
  findingNote,
  message,
  outputCard,
  rankCauses,
} from "./pieces.js";
import { page, state } from "./state.js";

const MOST_NOTES = 2;
const MOST_CHIPS = 4;

export const drawVerdict = onChange(
  () => [state.launch, state.cause, state.view],
  () => fill(byId("verdict"), state.launch.timing ? timedVerdict() : untimedVerdict()),
);

function timedVerdict() {
  const { timing, total, findings } = state.launch;
  const chips = rankCauses(total.causes)
    .slice(0, MOST_CHIPS)
    .map((cause) => causeChip(cause, html("b", percent(cause.cycles, total.cycles))));
  const notes = [
    ...findings.slice(0, MOST_NOTES).map((finding) => findingNote(finding, true)),
    ...timing.advice.map(adviceNote),
  ];
  const bugs = findings.length > 0 && html("span.badge", counted(findings.length, "finding"));
  return [
    html("div", html("h2.big", timing.verdict, bugs), html("p", message(timing.bound_reason))),
    html(
      "div",
      html("h2.big", html("span.cycles", whole(timing.cycles)), html("small", " modelled cycles")),
      causeBar(total.causes, total.cycles),
      html("div.legend", chips),
    ),
    state.view === "overview" && notes.length > 0 && html("div.notes", notes.slice(0, MOST_NOTES)),
  ];
}

function untimedVerdict() {
  const { findings, was_checked: wasChecked } = state.launch;
  const none = wasChecked ? "No findings" : "Checks were off";
  const title = findings.length ? counted(findings.length, "finding") : none;
  return [
    html("div", html("h2.big", title), html("p", page.untimed)),
    html(
      "div.notes.all",
      findings.map((finding) => findingNote(finding, true)),
      outputCard(),
    ),
  ];
}
