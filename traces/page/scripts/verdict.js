// The answer first: what bounds the launch, where its cycles go and what to do about it.

import { byId, fill, html, onChange } from "./dom.js";
import { counted, percent, sum, whole } from "./numbers.js";
import {
  adviceNote,
  causeBar,
  causeChip,
  findingNote,
  message,
  mismatchNotes,
  outputCard,
  rankCauses,
} from "./pieces.js";
import { page, state } from "./state.js";

const MOST_NOTES = 2;
const ROOM_FOR_NOTES = 240; // Characters
const MOST_CHIPS = 4;

export const drawVerdict = onChange(
  () => [state.launch, state.cause, state.view],
  () => fill(byId("verdict"), state.launch.timing ? timedVerdict() : untimedVerdict()),
);

// Whatever is wrong with the run comes first, even if it is in another of its launches.
function objectionsHeading() {
  const [gravest, ...others] = state.launch.run.objections;
  if (!gravest) return null;
  const badges = others.map(({ title }) => html("span.badge", title));
  return [html("h2.big.wasteful", gravest.title, badges), html("p", gravest.detail)];
}

function faultNotes() {
  const { findings, warnings, silenced } = state.launch;
  const brief = (finding) => findingNote(finding, true);
  const hidden = `Comments silenced ${counted(silenced.length, "finding")}.`;
  return [
    ...findings.map(brief),
    ...mismatchNotes(true),
    ...(silenced.length ? [html("div.note.warning", hidden)] : []),
    ...warnings.map(brief),
  ];
}

function timedVerdict() {
  const { timing, total } = state.launch;
  const chips = rankCauses(total.causes)
    .slice(0, MOST_CHIPS)
    .map((cause) => causeChip(cause, html("b", percent(cause.cycles, total.cycles))));
  const objections = objectionsHeading();
  const notes = [...faultNotes(), ...timing.advice.map(adviceNote)];
  const bound = [html("h2.big", timing.verdict), html("p", message(timing.bound_reason))];
  const kind = timing.timed_groups ? " modelled cycles, estimated" : " modelled cycles";
  const unit = objections ? `${kind}, of a faulty run` : kind;
  return [
    html("div", objections ?? bound),
    html(
      "div",
      html("h2.big", html("span.cycles", whole(timing.cycles)), html("small", unit)),
      causeBar(total.causes, total.cycles),
      html("div.legend", chips),
    ),
    state.view === "overview" && notes.length > 0 && html("div.notes", firstNotes(notes)),
  ];
}

// As many as fit whole. The summary has them all.
function firstNotes(notes) {
  const first = notes.slice(0, MOST_NOTES);
  const length = sum(first.map((note) => note.textContent.length));
  return length > ROOM_FOR_NOTES ? first[0] : first;
}

function untimedVerdict() {
  const none = html("h2.big", state.launch.was_checked ? "No findings" : "Checks were off");
  return [
    html("div", objectionsHeading() ?? none, html("p", page.untimed)),
    html("div.notes.all", faultNotes(), outputCard()),
  ];
}
