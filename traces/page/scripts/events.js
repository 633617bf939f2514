// A launch's detail, sorted into tracks. An *event* is a row of its table of issues.

import { best, groupBy, upTo } from "./numbers.js";

export class Events {
  #ofPcs = new Map();
  #warps;

  constructor(launch) {
    const { detail, cycles } = launch.timing;
    Object.assign(this, detail, { count: detail.issues.pc.length });
    const { core, context } = this.issues;
    const { warps } = launch.machine;
    const byContext = sortInto(this.count, (event) => core[event] * warps + context[event]);
    const transfers = groupBy(upTo(this.transfers.pc.length), (row) => this.transfers.core[row]);
    const barriers = groupBy(upTo(this.barriers.pc.length), (row) => this.barriers.core[row]);
    const contexts = groupBy(byContext.keys(), (key) => Math.floor(key / warps));
    this.cores = new Map();
    for (const [number, events] of sortInto(this.count, (event) => core[event])) {
      this.cores.set(number, {
        number,
        events,
        contexts: new Map(contexts.get(number).map((key) => [key % warps, byContext.get(key)])),
        transfers: transfers.get(number) ?? [],
        barriers: barriers.get(number) ?? [],
      });
    }
    this.#measure(cycles, launch.causes.length);
  }

  // The cycles that the timeline spans, and how long the warps waited for each cause.
  #measure(launchCycles, causeCount) {
    const { cycle, cycles, waited, cause } = this.issues;
    const { window } = this;
    this.waits = new Array(causeCount).fill(0);
    let [start, end] = [Infinity, 0];
    for (let event = 0; event < this.count; event++) {
      start = Math.min(start, cycle[event] - waited[event]);
      end = Math.max(end, cycle[event] + cycles[event]);
      this.waits[cause[event]] += waited[event];
    }
    this.start = window.is_partial ? Math.max(start, window.cycles?.[0] ?? 0) : 0;
    this.end = Math.max(window.is_partial ? end : launchCycles, this.start + 1);
  }

  trackOf(event) {
    return this.cores.get(this.issues.core[event]).contexts.get(this.issues.context[event]);
  }

  ofPcs(pcs) {
    const key = pcs.join();
    if (!this.#ofPcs.has(key)) {
      const isWanted = [];
      for (const pc of pcs) isWanted[pc] = true;
      const found = [];
      const { pc } = this.issues;
      for (let event = 0; event < this.count; event++) if (isWanted[pc[event]]) found.push(event);
      this.#ofPcs.set(key, found);
    }
    return this.#ofPcs.get(key);
  }

  // The events of each warp, in order of group and warp. A track holds one warp after another.
  get warps() {
    if (this.#warps) return this.#warps;
    const { group, warp } = this.issues;
    this.#warps = [];
    for (const track of [...this.cores.values()].flatMap((core) => [...core.contexts.values()])) {
      for (let start = 0, i = 1; i <= track.length; i++) {
        if (i < track.length && this.isSameWarp(track[i], track[start])) continue;
        this.#warps.push(track.subarray(start, i));
        start = i;
      }
    }
    return this.#warps.sort((a, b) => group[a[0]] - group[b[0]] || warp[a[0]] - warp[b[0]]);
  }

  isSameWarp(one, other) {
    const { group, warp } = this.issues;
    return group[one] === group[other] && warp[one] === warp[other];
  }

  isActive(event, lane) {
    const word = lane < 32 ? this.issues.mask_low : this.issues.mask_high;
    return (word[event] >>> (lane & 31)) & 1;
  }

  activeLanes(event) {
    return countBits(this.issues.mask_low[event]) + countBits(this.issues.mask_high[event]);
  }

  wasteOf(event) {
    const row = this.issues.access[event];
    return row < 0 ? -1 : this.accesses.used[row] - this.accesses.fewest[row];
  }

  // The run of an instruction that shows most: the most wasteful, or that with the fewest lanes.
  tellingRun(pc, isAccess) {
    const score = (event) => (isAccess ? this.wasteOf(event) : -this.activeLanes(event));
    return best(this.ofPcs([pc]), score) ?? -1;
  }

  // The event that asked for a transfer, if it was recorded.
  startOf(transfer) {
    const { pc, group, cycle } = this.transfers;
    return this.ofPcs([pc[transfer]]).findLast(
      (event) =>
        this.issues.group[event] === group[transfer] && this.issues.cycle[event] <= cycle[transfer],
    );
  }

  // The earlier event of the same warp that `event` waited for, or else `event` itself.
  awaited(event) {
    const track = this.trackOf(event);
    for (let i = track.indexOf(event) - 1; i >= 0 && this.isSameWarp(track[i], event); i--) {
      if (this.issues.pc[track[i]] === this.issues.blamed_pc[event]) return track[i];
    }
    return event;
  }
}

// The numbers below `count`, in a typed array for each key, in order of key.
function sortInto(count, keyOf) {
  const sizes = [];
  for (let i = 0; i < count; i++) sizes[keyOf(i)] = (sizes[keyOf(i)] ?? 0) + 1;
  const keys = Object.keys(sizes).map(Number);
  const arrays = [];
  for (const key of keys) arrays[key] = new Int32Array(sizes[key]);
  for (let i = count - 1; i >= 0; i--) arrays[keyOf(i)][--sizes[keyOf(i)]] = i;
  return new Map(keys.map((key) => [key, arrays[key]]));
}

function countBits(word) {
  const pairs = word - ((word >>> 1) & 0x55555555);
  const nibbles = (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333);
  return Math.imul((nibbles + (nibbles >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}
