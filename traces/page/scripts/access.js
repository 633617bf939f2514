// One memory access by one warp, and the list of all the kernel's accesses.

import { accessPicture } from "./access_picture.js";
import { button, byId, fill, html, onChange, windowSize } from "./dom.js";
import { faultCard } from "./fault.js";
import { counted, percent, rounded, upTo, whole } from "./numbers.js";
import { emptyNote, heading, table } from "./pieces.js";
import { selectPc, state, stepThrough } from "./state.js";

// The selected run of the selected access, else its worst run, else null.
function selectedAccess() {
  const { launch, event, pc } = state;
  const row = event >= 0 ? launch.events.issues.access[event] : -1;
  return row >= 0 ? accessAt(launch, launch.events.accesses, row) : worstAccess(launch, pc);
}

export function worstAccess(launch, pc) {
  const row = launch.worstRows.get(pc);
  return row === undefined ? null : accessAt(launch, launch.timing.worst_accesses, row);
}

function accessAt(launch, rows, row) {
  const { lanes } = launch.machine;
  const instruction = launch.instructions[rows.pc[row]];
  const fields = Object.entries(rows).map(([name, column]) => [name, column[row]]);
  return {
    ...Object.fromEntries(fields),
    launch,
    instruction,
    pieces: Math.max(1, Math.ceil(instruction.size / rows.piece[row])),
    region: launch.timing.regions[rows.region[row]],
    addresses: Array.from(rows.addresses.subarray(row * lanes, (row + 1) * lanes)),
    served_by: Array.from(rows.served_by.subarray(row * lanes, (row + 1) * lanes)),
  };
}

function rankedAccesses() {
  return state.launch.rankAccesses(upTo(state.launch.instructions.length));
}

export function stepRun(direction) {
  stepThrough(state.launch.events?.ofPcs([state.pc]) ?? [], direction);
}

// The worst run of this access or, if that is in view already, of the next most wasteful access.
export function selectWorst() {
  const { launch, pc } = state;
  const ranked = rankedAccesses();
  const access = selectedAccess();
  const worst = launch.timing.worst_accesses;
  const row = launch.worstRows.get(pc);
  const isWorst = !access || access.used - access.fewest >= worst.used[row] - worst.fewest[row];
  if (ranked.length) selectPc(isWorst ? ranked[(ranked.indexOf(pc) + 1) % ranked.length] : pc);
}

export const drawAccess = onChange(
  () => [state.launch, state.pc, state.event, state.lane, state.fault, state.view, ...windowSize()],
  () => {
    const { launch, line } = state;
    if (state.fault) return drawFault();
    const access = selectedAccess();
    const hasAny = launch.worstRows.size > 0;
    const worst = button("Worst", "The worst run, then the next access (x)", selectWorst, hasAny);
    if (!access) {
      const note = hasAny ? `The selection, ${launch.nameOf(line)}, is not` : "The kernel has";
      const ending = hasAny ? " a memory access." : " no memory access.";
      const title = heading("Memory", html("span.spacer"), worst);
      return fill(byId("access"), title, emptyNote(note + ending));
    }
    const { instruction } = access;
    const runs = launch.events?.ofPcs([state.pc]) ?? [];
    const picture = html("div.picture");
    fill(
      byId("access"),
      heading(
        html("code", instruction.text || line.text.trim()),
        html(
          "span.muted.spacer",
          `${instruction.space} ${instruction.operation}, ${launch.nameOf(line)}`,
        ),
        button("‹", "Previous run (p)", () => stepRun(-1), runs[0] < state.event),
        button("›", "Next run (n)", () => stepRun(1), runs.at(-1) > state.event),
        worst,
      ),
      html("p.outcome", accessOutcome(access), html("span.muted", whoAndWhen(access, runs))),
      picture,
    );
    return drawPicture(picture, access);
  },
);

function drawPicture(box, access) {
  box.append(accessPicture(access, box.clientWidth, box.clientHeight));
}

// The rest of the warp is drawn too, if the trace has that run of the access.
function drawFault() {
  const { launch, pc, event, fault } = state;
  const line = launch.pcLines[pc];
  const picture = html("div.picture");
  const title = html("code", launch.instructions[pc].text || line.text.trim());
  fill(
    byId("access"),
    heading(title, html("span.muted", launch.nameOf(line))),
    faultCard(),
    picture,
  );
  const faultyLane = fault.access.item % launch.machine.lanes;
  if (event >= 0) drawPicture(picture, { ...selectedAccess(), faultyLane });
}

export function accessOutcome({ used, fewest, is_banked: isBanked }) {
  const cost = counted(used, isBanked ? "pass" : "transaction");
  return used > fewest
    ? html("b.wasteful", `${cost} where ${whole(fewest)} would do`)
    : html("b.thrifty", `${cost}, the fewest possible`);
}

function whoAndWhen(access, runs) {
  const who = `${access.launch.describeGroup(access.group)}, warp ${access.warp}`;
  if (access.cycle < 0) return `${who} · the worst run of the whole launch`;
  const position = `run ${whole(runs.indexOf(state.event) + 1)} of ${whole(runs.length)}`;
  const scope = state.launch.events.window.is_partial ? " recorded" : "";
  return `${who} · cycle ${whole(access.cycle)} · ${position}${scope}`;
}

export const drawSites = onChange(
  () => [state.launch, state.pc],
  () => {
    const { launch } = state;
    const rows = rankedAccesses().map((pc) => {
      const { text, space, operation } = launch.instructions[pc];
      const { cycles, counters } = launch.costOf([pc]);
      const line = launch.pcLines[pc];
      const waste = launch.wasteOf(pc) / counters.runs;
      return html(
        pc === state.pc ? "tr.site.selected" : "tr.site",
        { "data-pc": pc, onclick: () => selectPc(pc) },
        html(
          "td.prose",
          html("code", text || line.text.trim()),
          html("div.muted", `${space} ${operation}, ${launch.nameOf(line)}`),
        ),
        html(waste > 0 ? "td.number.wasteful" : "td.number.muted", waste > 0 ? rounded(waste) : 0),
        html("td.number", percent(cycles, launch.total.cycles)),
      );
    });
    const note = "Excess is the passes or transactions beyond the fewest, in an average run.";
    fill(byId("sites"), table(["Access", ">Excess", ">Cycles"], rows), html("p.muted", note));
  },
);
