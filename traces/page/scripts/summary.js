// The totals of the whole launch.

import { byId, fill, html, onChange } from "./dom.js";
import { counted, percent, rounded, upTo, whole } from "./numbers.js";
import {
  adviceNote,
  causeBar,
  causeChip,
  findingNote,
  mismatchNotes,
  outputCard,
  rankCauses,
  table,
} from "./pieces.js";
import { roofline } from "./roofline.js";
import { state } from "./state.js";

const MOST_CORE_BARS = 16;

export const drawSummary = onChange(
  () => [state.launch, state.cause],
  () => {
    const { timing, total, findings, warnings } = state.launch;
    const notes = [
      mismatchNotes(),
      [...findings, ...warnings].map((each) => findingNote(each)),
      html("p.muted", checkStatus()),
      timing.advice.map(adviceNote),
    ];
    fill(
      byId("summary"),
      html(
        "div.column",
        card("Findings and advice", notes),
        card("Cycles by cause", causeTable()),
        card("Cores", coreTable()),
        outputCard(),
      ),
      html(
        "div.column",
        card("Roofline", roofline(timing, total.counters)),
        card("Counters", counterList()),
        card(`Machine: ${state.launch.machine.name}`, machineFacts()),
      ),
    );
  },
);

function checkStatus() {
  const { run, silenced, warnings, was_checked: wasChecked } = state.launch;
  const isCompared = run.expectations.some(({ buffer }) => buffer !== null);
  const isClean = run.objections.length === 0;
  return [
    isClean && (isCompared ? "The results are as expected." : "The results were not compared."),
    wasChecked
      ? isClean && !warnings.length && !silenced.length && "The checks found nothing."
      : "Checks were off.",
    silenced.length > 0 && `Comments silenced ${counted(silenced.length, "finding")}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

function card(title, contents) {
  return html("div.card", html("h2", title), contents);
}

function causeTable() {
  const { total, causes, timing } = state.launch;
  const ranked = rankCauses(total.causes);
  const rows = ranked.map((cause) => {
    const alone = causes.map(({ name }) => (name === cause.name ? cause.cycles : 0));
    return html(
      "tr",
      { "data-cause": cause.name },
      html("td", causeChip(cause)),
      html("td.bar-cell", causeBar(alone, ranked[0].cycles)),
      html("td.number", percent(cause.cycles, total.cycles)),
      html("td.number.cycles", whole(cause.cycles)),
      html("td.muted.prose", cause.meaning),
    );
  });
  const cores = counted(timing.core_cycles.length / causes.length, "core");
  return [
    table(["Cause", "", ">Share", ">Cycles", "The core was"], rows),
    html("p.muted", `Summed over ${cores}. A wait counts against the line that was waited for.`),
  ];
}

function coreTable() {
  const { timing, causes, machine, words } = state.launch;
  const { occupancy } = timing;
  const cores = timing.core_cycles.length / causes.length;
  const rows = upTo(Math.min(cores, MOST_CORE_BARS)).map((core) => {
    const cycles = timing.core_cycles.slice(core * causes.length, (core + 1) * causes.length);
    return [html("span.muted", `core ${core}`), causeBar(cycles, timing.cycles)];
  });
  const residents =
    machine.warps > 1
      ? `, with up to ${counted(occupancy.groups_per_core, words.group)} and ` +
        `${occupancy.warps_per_core} of ${machine.warps} warps resident on each. ` +
        `The limit is ${occupancy.limited_by}.`
      : `, each with one ${words.group} at a time.`;
  return [
    html("p", `${occupancy.cores_used} of ${counted(machine.cores, "core")} in use`, residents),
    occupancy.registers > 0 &&
      html(
        "p",
        `Each ${words.item} takes ${counted(occupancy.registers, "register")}`,
        occupancy.spilled_bytes ? `, and spills ${counted(occupancy.spilled_bytes, "byte")}.` : ".",
      ),
    html("div.core-bars", rows),
    cores > MOST_CORE_BARS && html("p.muted", `And ${cores - MOST_CORE_BARS} more.`),
  ];
}

function facts(pairs) {
  const fact = ([name, value]) => html("div", html("dt", name), html("dd", value));
  return html("dl.facts", pairs.map(fact));
}

function counterList() {
  const { timing, total, machine } = state.launch;
  const counts = timing.counters
    .map((name, i) => [timing.counter_labels[i], total.counters[name], name])
    .filter(([, count, name]) => count && !name.endsWith("runs"))
    .map(([label, count]) => [label, whole(count)]);
  return facts([...counts, ["active lanes", `${rounded(total.lanes ?? 0)} of ${machine.lanes}`]]);
}

function machineFacts() {
  const { machine, timing, options } = state.launch;
  const settings = Object.entries(machine.settings).map(([key, value]) => [key, String(value)]);
  return [
    html("p", machine.about),
    timing.caveats.map((caveat) => html("p.muted", caveat)),
    options.length > 0 && html("p", "Built with ", html("code", options.join(" "))),
    html("details", html("summary", "Every key of the profile"), facts(settings)),
  ];
}
