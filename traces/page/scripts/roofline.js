// Work done against bytes moved, under the machine's two peaks. Both axes are logarithmic.

import { html, svg } from "./dom.js";
import { percent, rounded, upTo, whole } from "./numbers.js";

const CHART = { width: 520, height: 250, left: 58, right: 506, top: 14, bottom: 208 };

// A kernel without floating-point arithmetic is measured in the instructions of its lanes.
function workOf({ roofline: figures }, counters) {
  const { flops, peak_flops_per_cycle: peak, peak_instructions_per_cycle: issuePeak } = figures;
  return flops || !issuePeak
    ? { name: "Arithmetic", unit: "flops", done: flops, peak }
    : { name: "Issue", unit: "instructions", done: counters.lane_instructions, peak: issuePeak };
}

export function roofline(timing, counters) {
  const { dram_bytes: bytes, peak_bytes_per_cycle: bandwidth } = timing.roofline;
  const work = workOf(timing, counters);
  const [speed, traffic] = [work.done / timing.cycles, bytes / timing.cycles];
  const use = [
    gauge(work.name, speed, work.peak, work.unit),
    gauge("DRAM", traffic, bandwidth, "bytes"),
  ];
  if (![work.peak, bandwidth].every(isPlottable)) return use;
  const isOnChart = [speed, traffic].every(isPlottable);
  const point = isOnChart ? { intensity: work.done / bytes, speed } : null;
  const reason = work.done ? "moves nothing to or from DRAM" : `has no ${work.unit}`;
  const note = point
    ? work.unit !== "flops" && "The kernel has no flops, so each lane's instructions are counted."
    : `The kernel ${reason}, so it is off the chart.`;
  return [rooflineChart(work, bandwidth, point), note && html("p.muted", note), use];
}

function isPlottable(value) {
  return value > 1e-20 && value < 1e20;
}

function gauge(name, value, peak, unit) {
  const width = `${Math.min(100, (100 * value) / peak) || 0}%`;
  return html(
    "div.gauge",
    html("b", name),
    html("div.bar", html("i", { style: { width } })),
    `${rounded(value)} of ${rounded(peak)} ${unit} a cycle (${percent(value, peak)})`,
  );
}

function logAxis(least, most, start, end) {
  const [low, high] = [Math.floor(Math.log10(least)), Math.ceil(Math.log10(most))];
  return {
    least: 10 ** low,
    most: 10 ** high,
    ticks: upTo(high - low + 1).map((i) => 10 ** (low + i)),
    at: (value) => start + ((end - start) * (Math.log10(value) - low)) / (high - low),
  };
}

function rooflineChart({ name, unit, peak }, bandwidth, point) {
  const { width, height, left, right, top, bottom } = CHART;
  const ridge = peak / bandwidth;
  const { intensity, speed } = point ?? { intensity: ridge, speed: peak };
  const x = logAxis(Math.min(intensity, ridge) / 3, Math.max(intensity, ridge) * 3, left, right);
  const y = logAxis(
    Math.min(speed / 2, x.least * bandwidth),
    Math.max(peak, speed) * 1.5,
    bottom,
    top,
  );
  const corners = [
    [left, y.at(x.least * bandwidth)],
    [x.at(ridge), y.at(peak)],
    [right, y.at(peak)],
  ];
  const tick = (value) => (value < 1 ? rounded(value) : whole(value));
  return svg(
    "svg.roofline",
    { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "Roofline" },
    svg("polygon.under", { points: [...corners, [right, bottom], [left, bottom]].join(" ") }),
    x.ticks.map((value) => [
      svg("path.grid", { d: `M${x.at(value)},${top}V${bottom}` }),
      svg("text.middle", { x: x.at(value), y: bottom + 12 }, tick(value)),
    ]),
    y.ticks.map((value) => [
      svg("path.grid", { d: `M${left},${y.at(value)}H${right}` }),
      svg("text.end", { x: left - 6, y: y.at(value) }, tick(value)),
    ]),
    svg("polyline.roof", { points: corners.join(" ") }),
    svg("text.end", { x: right - 4, y: y.at(peak) + 12 }, `peak ${name.toLowerCase()}`),
    svg("text", { x: left + 14, y: corners[0][1] + 6 }, "DRAM bandwidth"),
    point && kernelMark(point, unit, Math.min(peak, intensity * bandwidth), x, y),
    svg("text.middle", { x: (left + right) / 2, y: height - 10 }, `${unit} for each DRAM byte`),
    svg("text.middle", { transform: `translate(8,${bottom / 2}) rotate(-90)` }, `${unit} a cycle`),
  );
}

function kernelMark({ intensity, speed }, unit, roof, x, y) {
  const [cx, cy] = [x.at(intensity), y.at(speed)];
  const isRight = cx > (CHART.left + CHART.right) / 2;
  return [
    svg("path.reach", { d: `M${cx},${cy}V${y.at(roof)}` }),
    svg("circle", { cx, cy, r: 5 }),
    svg(
      isRight ? "text.strong.end" : "text.strong",
      { x: cx + (isRight ? -10 : 10), y: cy + 4 },
      `${rounded(intensity)} ${unit} a byte, ${percent(speed, roof)} of its roof`,
    ),
  ];
}
