// One memory access before and after, side by side.

import { accessOutcome, worstAccess } from "./access.js";
import { accessPicture } from "./access_picture.js";
import { byId, fill, html, onChange, textSize } from "./dom.js";
import { best } from "./numbers.js";
import { heading } from "./pieces.js";
import { page, state, update } from "./state.js";

const PICTURE_HEIGHT = 15; // In lines of text
let accessPairs;

// Of one trace's launches, that in which a line costs most.
export function costliestLaunch(place, trace) {
  const launches = page.launches.filter((each) => each.trace === trace && each.lineAt(place));
  return best(launches, (launch) => launch.lineAt(place).cost.cycles);
}

function accessesOn(place, trace, row) {
  const launch = place && costliestLaunch(place, trace);
  const pcs = launch?.lineAt(place).pcs.filter((pc) => launch.worstRows.has(pc)) ?? [];
  return pcs.map((pc) => ({ launch, pc, row, ...launch.instructions[pc] }));
}

// Two accesses are the same if they use memory alike, and have the same row or the same text.
// Those whose waste changed most come first.
function pairAccesses() {
  const [before, after] = ["before", "after"].map((side, trace) =>
    page.comparison.pairs.flatMap((pair, row) => accessesOn(pair[side], trace, row)),
  );
  const pairs = [];
  for (const keys of [["row", "text"], ["row"], ["text"]]) {
    const isSame = (a, b) => ["operation", "space", ...keys].every((key) => a[key] === b[key]);
    for (const one of before.filter((each) => !each.isPaired)) {
      const other = after.find((each) => !each.isPaired && isSame(one, each));
      if (!other) continue;
      one.isPaired = other.isPaired = true;
      pairs.push([one, other]);
    }
  }
  const waste = ({ launch, pc }) => launch.wasteOf(pc);
  const ranked = pairs.map((pair) => ({ pair, change: Math.abs(waste(pair[0]) - waste(pair[1])) }));
  return ranked.sort((a, b) => b.change - a.change).map(({ pair }) => pair);
}

export const drawAccessPair = onChange(
  () => [byId("access-pair"), state.pair, state.lane, textSize(), innerWidth],
  () => {
    accessPairs ??= page.launches.some(({ machine }) => machine.lanes > 1) ? pairAccesses() : [];
    const card = byId("access-pair");
    const chosen = accessPairs[state.pair] ?? accessPairs[0];
    card.hidden = !chosen;
    if (!chosen) return;
    const options = accessPairs.map((pair) => {
      const [{ launch, pc, text, space, operation }] = pair;
      const name = `${text}: ${space} ${operation}, ${launch.nameOf(launch.pcLines[pc])}`;
      return html("option", { selected: pair === chosen && "" }, name);
    });
    const onchange = (event) => update({ pair: event.target.selectedIndex });
    const menu = html("select", { "aria-label": "Access", onchange }, options);
    const sides = chosen.map(() => html("div"));
    fill(card, heading("The worst run of", menu), html("div.pictures", sides));
    const width = sides[0].clientWidth;
    for (const [i, { launch, pc, text }] of chosen.entries()) {
      const access = worstAccess(launch, pc);
      fill(
        sides[i],
        html("p.outcome", launch.trace_name, html("code", text), accessOutcome(access)),
        accessPicture(access, width, PICTURE_HEIGHT * textSize()),
      );
    }
  },
);
