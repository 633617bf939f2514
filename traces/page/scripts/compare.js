// Two traces side by side. traces/comparison.py has paired their lines.

import { costliestLaunch, drawAccessPair } from "./compare_access.js";
import { byId, fill, html, onChange } from "./dom.js";
import { counted, sum, whole } from "./numbers.js";
import { causeBar, causeChip, objectionNote, table } from "./pieces.js";
import { page, selectLaunch, selectLine, state, update } from "./state.js";
import { code } from "./syntax.js";

export function drawCompare() {
  buildCompare();
  drawAccessPair();
}

const buildCompare = onChange(
  () => [state.cause],
  () => {
    const { before, after, headline, differences, settings, pairs } = page.comparison;
    const causes = [
      ...new Map(page.launches.flatMap((l) => l.causes.map((c) => [c.name, c]))).values(),
    ];
    const bar = (cycles, most) =>
      causeBar(
        causes.map(({ name }) => cycles[name] ?? 0),
        most,
        causes,
      );
    const longest = Math.max(before.cycles, after.cycles, 1);
    const sideRow = (side) => [
      html("div", html("b", side.name), html("div.muted", `${side.kernel} on ${side.machine}`)),
      bar(side.causes, (totalOf(side) * longest) / side.cycles),
      html(
        "div",
        html("b.cycles", whole(side.cycles)),
        side.is_estimate ? " cycles, estimated" : " cycles",
        side.objections.map(({ title }) => html("span.badge", title)),
        html("div.muted", side.verdict),
      ),
    ];
    const faults = [before, after].flatMap((side) =>
      side.objections.map((objection) => objectionNote(objection, `${side.name}: `)),
    );
    const used = causes.filter(({ name }) => before.causes[name] || after.causes[name]);
    fill(
      byId("compare"),
      html(
        "div.card",
        html(faults.length ? "h2.big.wasteful" : "h2.big", headline),
        faults,
        html("div.sides", sideRow(before), sideRow(after)),
        html(
          "div.legend",
          used.map((cause) => causeChip(cause)),
        ),
        differences.map(([title, one, other]) => html("p", html("b", title), ` ${one} → ${other}`)),
        settings.length > 0 && settingsNote(settings),
      ),
      html("div.card.changes", counterTable(before, after)),
      html("div.card", { id: "access-pair" }),
      html("div.card.pairs", pairTable(pairs, bar)),
    );
  },
);

function totalOf(cost) {
  return cost ? sum(Object.values(cost.causes)) : 0;
}

function changeCell(change) {
  const kind = change < 0 ? "thrifty" : "wasteful";
  return html(
    `td.number.change.${kind}`,
    change ? `${change < 0 ? "−" : "+"}${whole(Math.abs(change))}` : "",
  );
}

function settingsNote(settings) {
  const text = settings.map(([key, one, other]) => `${key} ${one} → ${other}`).join(", ");
  return html(
    "details",
    { open: settings.length < 6 && "" },
    html("summary", `The profiles differ in ${counted(settings.length, "key")}`),
    text,
  );
}

function counterTable(before, after) {
  const { counters, counter_labels: labels } = page.launches.find((each) => each.timing).timing;
  const rows = Object.entries(before.counters)
    .map(([name, count]) => [name, count, after.counters[name] ?? 0])
    .filter(([, one, other]) => one !== other)
    .map(([name, one, other]) =>
      html(
        "tr",
        html("td.prose", labels[counters.indexOf(name)]),
        [one, other].map((count) => html("td.number", whole(count))),
        changeCell(other - one),
      ),
    );
  if (!rows.length) return html("p.muted", "Every counter is the same.");
  return table(["Counter", ">Before", ">After", ">Change"], rows);
}

function pairTable(pairs, bar) {
  const costs = pairs.map((pair) => Math.max(totalOf(pair.before), totalOf(pair.after)));
  const most = costs.reduce((top, cost) => Math.max(top, cost), 1);
  const namesFiles = hasSeveralFiles(pairs);
  const files = [];
  const rows = pairs.map((pair) => {
    const lines = [pair.before, pair.after];
    const entered = lines.map((line, trace) => line && line.file !== files[trace] && line.file);
    for (const [trace, line] of lines.entries()) files[trace] = line?.file ?? files[trace];
    return [
      entered.some(Boolean) && namesFiles && fileRow(entered),
      html(
        "tr.pair",
        { onclick: (event) => openHalf(lines, event.target.closest("td")) },
        half(pair, pair.before, (causes) => bar(causes, most)),
        changeCell(pair.change),
        half(pair, pair.after, (causes) => bar(causes, most)),
      ),
    ];
  });
  const { before, after } = page.comparison;
  return [
    table(["", before.name, "", ">Cycles", ">Change", "", after.name, "", ">Cycles"], rows),
    html("p.muted", "A line's cycles are summed over the cores. ", shadingNote(pairs)),
  ];
}

function hasSeveralFiles(pairs) {
  const files = (side) => new Set(pairs.flatMap((pair) => pair[side]?.file ?? []));
  return files("before").size > 1 || files("after").size > 1;
}

function fileRow(files) {
  const names = new Map(page.launches.flatMap((each) => each.files.map((f) => [f.file, f.name])));
  const [before, after] = files.map((file) => html("td", { colspan: 4 }, file && names.get(file)));
  return html("tr.file", before, html("td.change"), after);
}

function half(pair, line, bar) {
  const shade = pair.is_edited ? ".edited" : pair.macros.length ? ".reached" : "";
  const hint = shade === ".reached" && `Uses ${pair.macros.join(", ")}`;
  const opener = { type: "button", title: `Open line ${line?.line}`, onkeydown: moveFocus };
  return [
    html("td.number.gutter", line && html("button.link", opener, line.line)),
    html(`td.code${line ? shade : ""}`, { title: hint }, code(line?.text ?? "")),
    html("td.bar-cell", totalOf(line) > 0 && bar(line.causes)),
    html("td.number.cycles", totalOf(line) > 0 && whole(totalOf(line))),
  ];
}

function shadingNote(pairs) {
  const macros = new Set(pairs.flatMap((pair) => (pair.is_edited ? [] : pair.macros)));
  return [
    pairs.some((pair) => pair.is_edited) && [html("span.edited", "These lines"), " differ. "],
    macros.size > 0 && [html("span.reached", "These lines"), ` use ${[...macros].join(" or ")}.`],
  ];
}

// The arrows go from a line's number to that of the next line on the same side.
function moveFocus(event) {
  const direction = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  if (!direction) return;
  const column = event.target.parentNode.cellIndex + 1;
  const buttons = [...byId("compare").querySelectorAll(`.pair td:nth-child(${column}) button`)];
  buttons[buttons.indexOf(event.target) + direction]?.focus();
  event.preventDefault();
}

// Shows a row's line in the other views: that of the side which was clicked, if it has one.
function openHalf(lines, cell) {
  const side = cell.cellIndex < cell.parentNode.querySelector(".change").cellIndex ? 0 : 1;
  const trace = lines[side] ? side : 1 - side;
  const launch = costliestLaunch(lines[trace], trace);
  if (!launch) return;
  selectLaunch(launch);
  selectLine(launch.lineAt(lines[trace]));
  update({ view: "overview" });
}
