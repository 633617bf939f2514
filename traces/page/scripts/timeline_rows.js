// Which rows the timeline has, and where.

import { clamp, groupBy, labelStep, sum, upTo } from "./numbers.js";

const THINNEST_WARP = 2;
const THINNEST_CORE = 7;

// A row has a `kind`, a `label`, a `y` and a `height`, and either `events` or `transfers`.
// `isOpen(core)` tells whether a core shows its warps. Rows shrink to fit `height`, if they can.
export function layOutRows(events, isOpen, height, em) {
  const rows = [...events.cores.values()].flatMap((core) => coreRows(events, core, isOpen(core)));
  rows.push(...engineRows(events));
  const gaps = sum(rows.map((row) => row.gap));
  const weights = sum(rows.map((row) => row.weight));
  const unit = clamp((height - gaps) / weights, THINNEST_WARP, 2.4 * em);
  let y = 0;
  for (const row of rows) {
    const least = row.kind === "warp" ? THINNEST_WARP : THINNEST_CORE;
    const pitch = clamp(unit * row.weight, least, 4 * em);
    const [top, bottom] = [Math.floor(y + row.gap), Math.floor(y + row.gap + pitch)];
    Object.assign(row, { y: top, height: bottom - top - (pitch >= 5 ? 1 : 0) });
    if (row.kind === "warp" && row.context % labelStep(0.9 * em, pitch)) row.label = "";
    y += row.gap + pitch;
  }
  return rows;
}

function coreRows(events, core, isOpen) {
  const hasWarps = core.contexts.size > 1;
  const arrow = hasWarps ? `${isOpen ? "▾" : "▸"} ` : "";
  const label = `${arrow}core ${core.number}`;
  const weight = hasWarps ? clamp(core.contexts.size / 7, 1.6, 5) : 1.6;
  const rows = [{ kind: "core", core, label, events: core.events, weight, gap: 3 }];
  if (core.transfers.length) {
    const label = events.transfers.engine[core.transfers[0]] < 0 ? "copies" : "DMA";
    rows.push({ kind: "copies", core, label, transfers: core.transfers, weight: 1.2, gap: 0 });
  }
  for (const [context, track] of hasWarps && isOpen ? core.contexts : []) {
    const gap = rows.at(-1).kind === "warp" ? 0 : 2;
    rows.push({
      kind: "warp",
      core,
      label: `warp slot ${context}`,
      context,
      events: track,
      weight: 1,
      gap,
    });
  }
  return rows;
}

function engineRows({ transfers }) {
  const engines = groupBy(upTo(transfers.pc.length), (row) => transfers.engine[row]);
  const numbers = [...engines.keys()].filter((number) => number >= 0).sort((a, b) => a - b);
  return numbers.map((number, i) => ({
    kind: "engine",
    label: `DMA engine ${number}`,
    transfers: engines.get(number),
    weight: 1.2,
    gap: i ? 0 : 8,
  }));
}
