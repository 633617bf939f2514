// The source, with each line's cost beside it, opening to its IR and the machine code.

import { byId, fill, html, onChange, windowSize } from "./dom.js";
import { counted, percent, rounded, upTo, whole } from "./numbers.js";
import { causeBar, causeChip, findingNote, message, rankCauses, reveal } from "./pieces.js";
import { selectLine, selectPc, state, toggleOpened, update } from "./state.js";
import { code, commentStarts } from "./syntax.js";

const MOST_UNFOLDED = 500;
const MOST_MACHINE_ROWS = 100;

// Each gives a cost's text and its heat, from 0 to 1. Narrow layouts keep only the telling ones.
const COST_COLUMNS = [
  {
    name: "share",
    title: "Share",
    hint: "Of the launch's modelled cycles",
    isTelling: () => true,
    show: (cost, total) => [percent(cost.cycles, total.cycles), 0],
  },
  {
    name: "cycles",
    title: "Cycles",
    hint: "Modelled cycles, summed over the cores",
    show: (cost) => [whole(cost.cycles), 0],
  },
  {
    name: "stalls",
    title: "Stalls",
    hint: "Cycles in which a core waited for this line",
    show: (cost, total) => shareOf(cost.stalls, total.cycles),
  },
  {
    name: "conflicts",
    title: "Conflicts",
    hint: "Passes over the banks beyond the fewest",
    isTelling: ({ total }) => total.counters.bank_conflicts > 0,
    show: ({ counters }, total) => shareOf(counters.bank_conflicts, total.counters.bank_conflicts),
  },
  {
    name: "scattered",
    title: "Excess",
    hint: "Global transactions beyond the fewest",
    isTelling: ({ total }) => total.counters.extra_transactions > 0,
    show: ({ counters }, total) =>
      shareOf(counters.extra_transactions, total.counters.extra_transactions),
  },
  {
    name: "lanes",
    title: "Lanes",
    hint: "Active lanes of a warp, on average",
    isTelling: (launch) => launch.lines.some((line) => launch.isDivergent(line)),
    show: ({ lanes }) => (lanes ? [rounded(lanes), idleShare(lanes)] : []),
  },
];

let columns = [];
let lineRows = new Map();
let pcRows = new Map();
let unfoldings = 0;

// A few idle lanes, as in a group that does not fill its last warp, get no heat.
function idleShare(lanes) {
  const share = 1 - lanes / state.launch.machine.lanes;
  return share > 0.1 ? share : 0;
}

function shareOf(count, total) {
  return count ? [whole(count), count / total] : [];
}

const buildSource = onChange(
  () => [state.launch, state.opened, state.cause, unfoldings],
  () => {
    const { launch } = state;
    [lineRows, pcRows] = [new Map(), new Map()];
    const most = launch.lines.reduce((top, line) => Math.max(top, line.cost.cycles), 1);
    columns = COST_COLUMNS.map((column) =>
      launch.timing && column.isTelling?.(launch)
        ? column
        : { ...column, name: `${column.name}.extra` },
    );
    const titles = columns.map(({ name, title, hint }) =>
      html(`th.number.${name}`, { title: hint }, title),
    );
    const head = html(
      "tr",
      launch.timing && [html("th.bar-cell", { title: "Cycles by cause" }, "Causes"), titles],
      html("th", { colspan: 2 }, launch.files.length === 1 && launch.files[0].name),
    );
    const body = launch.files.map((file) => fileRows(file, most));
    const chips = rankCauses(launch.total.causes).map((cause) => causeChip(cause));
    fill(
      byId("source"),
      html("table.listing", html("thead", head), html("tbody", body)),
      html("div.legend", chips),
    );
  },
);

const markSelection = onChange(
  () => [lineRows, state.line, state.pc],
  () => {
    for (const row of byId("source").querySelectorAll(".selected"))
      row.classList.remove("selected");
    lineRows.get(state.line)?.classList.add("selected");
    pcRows.get(state.pc)?.classList.add("selected");
  },
);

const revealSelection = onChange(
  () => [state.line, state.view, ...windowSize()],
  () => {
    const box = byId("source");
    if (!lineRows.has(state.line)) return;
    reveal(box, lineRows.get(state.line), box.querySelector(".legend").offsetHeight);
  },
);

export function drawSource() {
  const { file, number } = state.line;
  if (!file.shown.includes(number)) unfold(file, [number]);
  buildSource();
  markSelection();
  revealSelection();
}

function unfold(file, numbers) {
  file.shown = [...file.shown, ...numbers].sort((a, b) => a - b);
  unfoldings++;
}

function wideRow(name, attributes, contents) {
  const skipped = state.launch.timing && [html("td.bar-cell"), costCells(null)];
  return html(`tr.${name}`, attributes, skipped, html("td", { colspan: 2 }, contents));
}

function fileRows(file, most) {
  file.inComment ??= commentStarts(file.texts);
  const rows = [state.launch.files.length > 1 && wideRow("file", { title: file.file }, file.name)];
  let next = 1;
  for (const number of file.shown) {
    const line = state.launch.lineAt({ file: file.file, line: number });
    rows.push(foldRow(file, next, number), lineRow(line, most));
    rows.push(line.findings.map((finding) => wideRow("remark", {}, findingNote(finding))));
    const isOpen = state.opened.includes(line);
    // Beside a picture there is room for the compiler's notes only on an opened line.
    rows.push(line.notes.map((note) => wideRow(isOpen ? "plan" : "plan.extra", {}, message(note))));
    if (isOpen)
      rows.push(
        line.pcs.map((pc) => instructionRow(pc, most)),
        machineRows(line),
      );
    next = number + 1;
  }
  return [rows, foldRow(file, next, file.texts.length + 1)];
}

function foldRow(file, start, stop) {
  const onclick = () => {
    const numbers = upTo(Math.min(stop - start, MOST_UNFOLDED)).map((i) => start + i);
    unfold(file, numbers);
    update();
  };
  const text = `⋯ ${counted(stop - start, "line")}`;
  return (
    start < stop && wideRow("fold", { onclick }, html("button.link", { type: "button" }, text))
  );
}

function costCells(cost) {
  return columns.map(({ name, show }) => {
    const [text, heat = 0] = cost ? show(cost, state.launch.total) : [];
    const background = heat > 0.005 ? `rgb(var(--heat) / ${0.1 + 0.4 * heat})` : "";
    return html(`td.number.${name}`, { style: { background } }, text);
  });
}

function costCellsWithBar(cost, most) {
  const hasRun = cost.cycles > 0 || cost.counters.runs > 0;
  const bar = html("td.bar-cell", hasRun && causeBar(cost.causes, most));
  return state.launch.timing && [bar, costCells(hasRun ? cost : null)];
}

function lineRow(line, most) {
  const isOpen = state.opened.includes(line);
  const opener = {
    type: "button",
    title: "Show or hide the IR and the machine code (Enter)",
    "aria-expanded": String(isOpen),
    tabindex: -1,
    onclick: () => toggleOpened(line),
  };
  const row = html(
    line.findings.some((each) => !each.isWarning) ? "tr.line.buggy" : "tr.line",
    { "data-line": line.number, onclick: () => selectLine(line) },
    costCellsWithBar(line.cost, most),
    html(
      "td.number.gutter",
      line.number,
      line.pcs.length ? html("button.opener", opener, isOpen ? "▾" : "▸") : html("span.opener"),
    ),
    html("td.code", code(line.text, line.file.inComment[line.number - 1])),
  );
  lineRows.set(line, row);
  return row;
}

function instructionRow(pc, most) {
  const row = html(
    "tr.instruction",
    { "data-pc": pc, onclick: () => selectPc(pc) },
    costCellsWithBar(state.launch.costOf([pc]), most),
    html("td"),
    html("td.code", state.launch.instructions[pc].ir || "(the launch: dispatch and idle cores)"),
  );
  pcRows.set(pc, row);
  return row;
}

function machineRows({ machineCode }) {
  const rows = machineCode
    .slice(0, MOST_MACHINE_ROWS)
    .map(({ pc, text }) => wideRow("machine", { onclick: () => selectPc(pc) }, html("code", text)));
  const rest = machineCode.length > rows.length && wideRow("machine", {}, "⋯");
  return rows.length > 0 && [wideRow("plan", {}, "Machine code, as priced:"), rows, rest];
}
