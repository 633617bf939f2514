// The very access that a finding describes: who made it, and which cell of which array it met.

import { html } from "./dom.js";
import { clamp, counted, upTo, whole } from "./numbers.js";
import { state } from "./state.js";

const CELLS = 12;

export function faultCard() {
  const { launch, fault } = state;
  const { access } = fault;
  const { lanes } = launch.machine;
  const who = launch.describeItem(access.group, 0, access.item);
  const group = launch.words.by_group ? "" : `${launch.describeGroup(access.group)}, `;
  const warp = `warp ${Math.floor(access.item / lanes)}, lane ${access.item % lanes}`;
  return html(
    "div.fault-card",
    html(
      "p.outcome",
      html("b", `${fault.kind}: `, html("code", access.cell)),
      html("span", who, html("span.muted", ` (${group}${warp})`)),
    ),
    cellStrip(access),
  );
}

// The cells around the fault, each as wide as the access. Those outside the array are hollow.
function cellStrip({ allocation, allocation_bytes: bytes, offset, size }) {
  const width = Math.max(size, 1);
  const [count, index] = [Math.ceil(bytes / width), Math.floor(offset / width)];
  const [least, most] = [Math.min(index, 0), Math.max(index, count - 1)];
  const first = clamp(index - CELLS / 2, least, most - CELLS + 1);
  const cells = upTo(Math.min(CELLS, most - first + 1)).map((i) => {
    const cell = first + i;
    const outside = cell < 0 || cell >= count ? ".outside" : "";
    return html(`span${outside}${cell === index ? ".fault" : ""}`, cell);
  });
  const extent = `${allocation} has ${counted(count, "cell")} of ${counted(width, "byte")}.`;
  return html(
    "figure",
    html("div.cells", first > least && "…", cells, first + CELLS <= most && "…"),
    html("figcaption", `${extent} The fault is at byte ${whole(offset)}.`),
  );
}
