// Two traces side by side. traces/comparison.py has paired their lines.

import { byId, fill, html, onChange } from "./dom.js";
import { counted, sum, whole } from "./numbers.js";
import { causeBar, causeChip, objectionNote, table } from "./pieces.js";
import { page, selectLaunch, selectLine, state, update } from "./state.js";
import { highlight } from "./syntax.js";

export const drawCompare = onChange(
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
        " cycles",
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
        html("td", labels[counters.indexOf(name)]),
        [one, other].map((count) => html("td.number", whole(count))),
        changeCell(other - one),
      ),
    );
  if (!rows.length) return html("p.muted", "Every counter is the same.");
  return table(["Counter", ">Before", ">After", ">Change"], rows);
}

function pairTable(pairs, bar) {
  const most = pairs.reduce(
    (top, pair) => Math.max(top, totalOf(pair.before), totalOf(pair.after)),
    1,
  );
  const rows = pairs.map((pair) => {
    const half = (line, trace) => {
      const attributes = { title: line?.text.trim(), onclick: () => openLine(line, trace) };
      return [
        html("td.number.gutter", line?.line),
        html(
          pair.is_edited && line ? "td.code.edited" : "td.code",
          attributes,
          highlight(line?.text ?? ""),
        ),
        html("td.bar-cell", totalOf(line) > 0 && bar(line.causes, most)),
        html("td.number.cycles", totalOf(line) > 0 && whole(totalOf(line))),
      ];
    };
    return html("tr.pair", half(pair.before, 0), changeCell(pair.change), half(pair.after, 1));
  });
  const { before, after } = page.comparison;
  const note = html("p.muted", "A line's cycles are summed over the cores. Shaded lines differ.");
  return [
    table(["", before.name, "", ">Cycles", ">Change", "", after.name, "", ">Cycles"], rows),
    note,
  ];
}

// Shows the line in the other views, in the launch where it costs most.
function openLine(place, trace) {
  const cost = (launch) => launch.lineAt(place)?.cost.cycles ?? -1;
  const launches = place ? page.launches.filter((launch) => launch.trace === trace) : [];
  const [launch] = launches.sort((one, other) => cost(other) - cost(one));
  if (!launch?.lineAt(place)) return;
  selectLaunch(launch);
  selectLine(launch.lineAt(place));
  update({ view: "overview" });
}
