// Small arithmetic, and numbers as text.

const GROUPED = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const ROUNDED = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });

export function whole(value) {
  return GROUPED.format(value);
}

export function rounded(value) {
  return ROUNDED.format(value);
}

export function percent(part, total) {
  const value = total ? (100 * part) / total : 0;
  if (value > 0 && value < 0.1) return "<0.1%";
  return `${value.toFixed(value > 0 && value < 9.95 ? 1 : 0)}%`;
}

export function counted(count, noun) {
  const ending = noun.endsWith("s") ? "es" : "s";
  return `${whole(count)} ${noun}${count === 1 ? "" : ending}`;
}

export function clamp(value, least, most) {
  return Math.max(least, Math.min(most, value));
}

export function sum(values) {
  return values.reduce((total, value) => total + value, 0);
}

export function upTo(count) {
  return Array.from({ length: count }, (_, i) => i);
}

// The first of the items with the highest score, or undefined if there are none.
export function best(items, score) {
  let winner;
  let highest = -Infinity;
  for (const item of items) {
    const value = score(item);
    if (value > highest) [winner, highest] = [item, value];
  }
  return winner;
}

export function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.has(key)) groups.get(key).push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

// The first position in `rows` whose entry in the ascending `column` is at least `value`.
export function firstAtLeast(rows, column, value) {
  let low = 0;
  let high = rows.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (column[rows[middle]] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

// Round numbers between two limits, at least `gap` apart.
export function roundSteps(from, to, gap) {
  const power = 10 ** Math.floor(Math.log10(Math.max(gap, 1)));
  const step = [1, 2, 5, 10].find((factor) => factor * power >= gap) * power;
  const first = Math.ceil(from / step);
  return upTo(Math.max(0, Math.floor(to / step) - first + 1)).map((i) => (first + i) * step);
}

// Every so many labels, a power of two, so that each has `room`.
export function labelStep(room, pitch) {
  return 2 ** Math.max(0, Math.ceil(Math.log2(room / pitch)));
}
