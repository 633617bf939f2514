// A warp's lanes above a grid. In local memory its columns are banks and its rows are passes; in
// global memory each row is a segment, which takes one transaction.

import { html, svg, textSize, withTip } from "./dom.js";
import { clamp, counted, groupBy, labelStep, percent, sum, upTo, whole } from "./numbers.js";
import { state, toggleLane } from "./state.js";

const MOST_ROWS = 256;

// A grid has `rows` (labels) of `columns` units, and `cells` that lanes take up in them.
function bankGrid(access, lanes) {
  const { banks, bank_bytes: bankBytes } = access.launch.machine;
  const { piece, pieces } = access;
  const cells = lanes.flatMap((lane) => {
    const [first, last] = [0, piece - 1].map((i) =>
      Math.floor((access.addresses[lane] + i) / bankBytes),
    );
    const column = first % banks;
    const width = Math.min(last - first + 1, banks);
    const cell = {
      lane,
      row: access.served_by[lane],
      column,
      width: Math.min(width, banks - column),
    };
    return width > cell.width ? [cell, { ...cell, column: 0, width: width - cell.width }] : [cell];
  });
  const passes = Math.max(pieces > 1 ? 1 : access.used, ...cells.map(({ row }) => row + 1));
  return {
    cells,
    columns: banks,
    unit: "bank",
    rows: upTo(passes).map((pass) => `pass ${pass + 1}`),
    caption: `${counted(banks, "bank")} of ${bankBytes} bytes. A bank serves one word in each pass.`,
  };
}

function segmentGrid(access, lanes) {
  const bytes = access.launch.machine.segment_bytes;
  const parts = lanes.flatMap((lane) => {
    const [start, end] = [access.addresses[lane], access.addresses[lane] + access.piece];
    const first = Math.floor(start / bytes);
    return upTo(Math.ceil(end / bytes) - first).map((i) => {
      const base = (first + i) * bytes;
      const column = Math.max(start - base, 0);
      return { lane, base, column, width: Math.min(end - base, bytes) - column };
    });
  });
  const bases = [...new Set(parts.map(({ base }) => base))].sort((a, b) => a - b);
  const distinct = new Map(parts.map((part) => [part.base + part.column, part.width]));
  const [wanted, moved] = [sum([...distinct.values()]), bases.length * bytes];
  return {
    cells: parts.map((part) => ({ ...part, row: bases.indexOf(part.base) })),
    columns: bytes,
    unit: "byte",
    rows: bases.map((base) => placeOf(access, base)),
    caption:
      `A row is a segment of ${bytes} bytes. The lanes use ${whole(wanted)} of the ` +
      `${whole(moved)} bytes moved (${percent(wanted, moved)}).`,
  };
}

function placeOf({ region }, address) {
  if (!region) return `0x${address.toString(16)}`;
  const offset = address - region.address;
  return `${region.name} ${offset < 0 ? "−" : "+"} ${whole(Math.abs(offset))}`;
}

function describeLane(access, lane) {
  const { launch } = access;
  const { banks, bank_bytes: bankBytes } = launch.machine;
  const address = access.addresses[lane];
  const bank = `, bank ${Math.floor(address / bankBytes) % banks}, pass ${access.served_by[lane] + 1}`;
  return html(
    "div",
    html("b", `lane ${lane}`),
    `, ${launch.describeItem(access.group, access.warp, lane)}: `,
    address < 0
      ? "takes no part"
      : [`byte ${placeOf(access, address)}`, access.is_banked ? bank : ""],
  );
}

export function accessPicture(access, width, height) {
  const lanes = upTo(access.addresses.length).filter((lane) => access.addresses[lane] >= 0);
  const grid = (access.is_banked ? bankGrid : segmentGrid)(access, lanes);
  const { pieces, instruction } = access;
  grid.rows = grid.rows.slice(0, MOST_ROWS);
  if (pieces > 1)
    grid.caption = `Each lane's ${instruction.size} bytes move in ${pieces} pieces. The first is drawn.`;
  if (access.used > access.fewest) grid.caption += " Orange is beyond the fewest.";
  const neededRows = Math.ceil(access.fewest / (access.is_banked ? pieces : 1));
  const frame = layOut(grid, access, width, height);
  const kindOf = (row) => (access.used > access.fewest && row >= neededRows ? "extra" : "needed");
  const cells = grid.cells.filter(({ row }) => row < MOST_ROWS);
  const shared = groupBy(cells, ({ row, column }) => `${row} ${column}`);
  const picture = svg(
    "svg.access",
    { width, height: frame.height, role: "img", "aria-label": grid.caption },
    gridLines(grid, frame),
    [...shared.values()].map((same) => cellShape(access, same, frame, kindOf(same[0].row))),
    upTo(access.addresses.length).map((lane) => {
      const cell = grid.cells.find((each) => each.lane === lane);
      return laneShape(access, lane, cell, frame, cell ? kindOf(cell.row) : "inactive");
    }),
    svg("text.end", { x: frame.left - 8, y: frame.laneHeight / 2 + 1 }, "lane"),
  );
  return html("figure", picture, html("figcaption", grid.caption));
}

function layOut(grid, access, width, height) {
  const em = textSize();
  const longest = Math.max(4, ...grid.rows.map((label) => label.length));
  const left = Math.min((0.5 * longest + 1) * em, width / 3);
  const lanes = access.addresses.length;
  const across = Math.min(width - left - 2, 5 * em * Math.max(lanes, grid.columns, 4));
  const laneWidth = Math.min(across / lanes, 5 * em);
  const laneHeight = clamp(laneWidth, 1.2 * em, 2 * em);
  const captionHeight = 1.2 * em * Math.ceil((0.42 * em * grid.caption.length) / width);
  const spare = height - laneHeight - 2.2 * em - captionHeight;
  // Wires lead lanes to their banks. Lanes that share a column of segments have nothing in common.
  const [share, longestWires] = access.is_banked ? [0.84, 8 * em] : [0.94, 0.5 * em];
  const rowHeight = clamp((share * spare) / grid.rows.length, 2, 2.4 * em);
  const wires = Math.min(Math.max(spare - rowHeight * grid.rows.length, 1.2 * em), longestWires);
  const top = laneHeight + wires + 1.4 * em;
  const bottom = top + rowHeight * grid.rows.length;
  const unit = across / grid.columns;
  return {
    ...{ em, left, across, laneWidth, laneHeight, rowHeight, top, bottom, unit },
    height: Math.floor(bottom + 0.5 * em),
    laneX: (lane) => left + (across - lanes * laneWidth) / 2 + lane * laneWidth,
    x: (column) => left + column * unit,
    y: (row) => top + row * rowHeight,
  };
}

function gridLines(grid, frame) {
  const { em, left, across, top, bottom, rowHeight, unit } = frame;
  const isBanks = grid.unit === "bank";
  const columnStep = labelStep((isBanks ? 1.1 : 2.5) * em, unit);
  const rowStep = labelStep(0.95 * em, rowHeight);
  const columns = upTo(Math.ceil(grid.columns / columnStep)).map((i) => i * columnStep);
  const gap = Math.min(2, rowHeight / 6);
  return [
    grid.rows.map((label, row) => [
      svg("rect.row", { x: left, y: frame.y(row), width: across, height: rowHeight - gap }),
      row % rowStep === 0 &&
        svg("text.end", { x: left - 8, y: frame.y(row) + rowHeight / 2 }, label),
    ]),
    svg("text.end", { x: left - 8, y: top - 0.7 * em }, grid.unit),
    columns.map((column) => [
      svg("path.divider", { d: `M${frame.x(column)},${top}V${bottom}` }),
      isBanks
        ? svg("text.middle", { x: frame.x(column + 0.5), y: top - 0.7 * em }, column)
        : svg("text", { x: frame.x(column), y: top - 0.7 * em }, column),
    ]),
  ];
}

function laneGroup(access, lanes, kind, ...shapes) {
  const attributes = {
    ...withTip(() => lanes.slice(0, 8).map((lane) => describeLane(access, lane))),
    "data-lanes": lanes.join(" "),
    onclick: () => toggleLane(lanes[0]),
  };
  const emphasis = state.lane < 0 ? "" : lanes.includes(state.lane) ? ".chosen" : ".dimmed";
  const fault = lanes.includes(access.faultyLane) ? ".fault" : "";
  return svg(`g.${kind}${emphasis}${fault}`, attributes, shapes);
}

// A labelled box, whose label shrinks a little to fit, and is left out if it cannot.
function box(x, y, width, height, label, em) {
  const size = Math.min(0.9 * em, 0.92 * height, width / (0.68 * label.length));
  const place = { x: x + width / 2, y: y + height / 2, style: { fontSize: `${size}px` } };
  return [
    svg("rect", { x, y, width: Math.max(width, 1), height, rx: Math.min(2, height / 4) }),
    size >= 6 && svg("text.middle.inside", place, label),
  ];
}

// Lanes share a cell when one word is broadcast to them all.
function cellShape(access, cells, frame, kind) {
  const [{ row, column, width, lane }] = cells;
  const lanes = cells.map((cell) => cell.lane);
  const label = lanes.length > 1 ? `×${lanes.length}` : String(lane);
  const height = frame.rowHeight - Math.min(2, frame.rowHeight / 6);
  const shape = box(
    frame.x(column) + 0.5,
    frame.y(row),
    width * frame.unit - 1,
    height,
    label,
    frame.em,
  );
  const group = laneGroup(access, lanes, `cell.${kind}`, shape);
  Object.assign(group.dataset, { row, column });
  return group;
}

function laneShape(access, lane, cell, frame, kind) {
  const { laneWidth, laneHeight, em } = frame;
  const shapes = [box(frame.laneX(lane) + 0.5, 1, laneWidth - 1, laneHeight, String(lane), em)];
  if (cell && access.is_banked) {
    const [x, y] = [frame.laneX(lane) + laneWidth / 2, laneHeight + 1];
    const [toX, toY] = [frame.x(cell.column + cell.width / 2), frame.top - 1.3 * em];
    const bend = (y + toY) / 2;
    shapes.push(svg("path.wire", { d: `M${x},${y}C${x},${bend} ${toX},${bend} ${toX},${toY}` }));
  }
  return laneGroup(access, [lane], `lane.${kind}`, shapes);
}
