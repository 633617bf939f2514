// One launch's record, indexed by source line. The record's fields are in traces/records.py.

import { Events } from "./events.js";
import { best, sum, upTo, whole } from "./numbers.js";

export class Launch {
  #events;

  constructor(record, runs) {
    Object.assign(this, record, { run: runs[record.trace] });
    this.causes = this.timing?.causes ?? [];
    this.files = this.sources.map((source, index) => ({
      ...source,
      index,
      texts: source.text.replace(/\n$/, "").split("\n"),
      lines: new Map(),
    }));
    this.pcLines = this.instructions.map((instruction, pc) => {
      const line = this.lineAt(instruction);
      line.pcs.push(pc);
      return line;
    });
    for (const warning of this.warnings) warning.isWarning = true;
    const remarks = [...this.findings, ...this.warnings];
    for (const finding of remarks) this.lineAt(finding)?.findings.push(finding);
    // Every place that a finding or one of its notes ties to an access
    this.faults = remarks
      .flatMap((each) =>
        [each, ...each.related].map((at) => Object.assign(at, { kind: each.kind })),
      )
      .filter(({ access }) => access && access.pc in this.instructions);
    this.lines = this.files.flatMap((file) =>
      [...file.lines.values()].sort((one, other) => one.number - other.number),
    );
    for (const line of this.lines) line.cost = this.costOf(line.pcs);
    for (const note of this.timing?.plan_notes ?? []) this.pcLines[note.pc]?.notes.push(note.text);
    for (const each of this.timing?.plan_listing ?? [])
      this.pcLines[each.pc]?.machineCode.push(each);
    this.total = this.costOf(upTo(this.instructions.length));
    this.worstRows = new Map(Array.from(this.timing?.worst_accesses.pc ?? [], (pc, i) => [pc, i]));
  }

  // Null if there is no detail. It is indexed on first use, as a page may hold many launches.
  get events() {
    if (this.timing?.detail?.issues.pc.length) this.#events ??= new Events(this);
    return this.#events ?? null;
  }

  // `place` is anything with a file and a line.
  lineAt(place) {
    const file = this.files.find((each) => each.file === place.file);
    if (file && !file.lines.has(place.line)) {
      const text = file.texts[place.line - 1] ?? "";
      const cost = this.costOf([]);
      const lists = { pcs: [], findings: [], notes: [], machineCode: [] };
      file.lines.set(place.line, { file, number: place.line, text, cost, ...lists });
    }
    return file?.lines.get(place.line);
  }

  nameOf(line) {
    return this.files.length > 1 ? `${line.file.name}:${line.number}` : `line ${line.number}`;
  }

  costOf(pcs) {
    const names = this.timing?.counters ?? [];
    const column = (table, width, i) => sum(pcs.map((pc) => table[pc * width + i]));
    const causes = this.causes.map((_, i) => column(this.timing.pc_cycles, this.causes.length, i));
    const counters = Object.fromEntries(
      names.map((name, i) => [name, column(this.timing.pc_counters, names.length, i)]),
    );
    const cycles = sum(causes);
    const stalls = cycles - (causes[this.causes.findIndex(({ name }) => name === "issue")] ?? 0);
    const lanes = counters.runs ? counters.lane_runs / counters.runs : null;
    return { causes, cycles, stalls, counters, lanes };
  }

  // Passes or transactions beyond the fewest, over the whole launch.
  wasteOf(pc) {
    const { counters } = this.costOf([pc]);
    return counters.bank_conflicts + (counters.extra_transactions ?? 0);
  }

  // The accesses that ran: the most wasteful first, then the costliest.
  rankAccesses(pcs) {
    const ranked = pcs
      .filter((pc) => this.worstRows.has(pc))
      .map((pc) => ({ pc, waste: this.wasteOf(pc), cycles: this.costOf([pc]).cycles }));
    return ranked.sort((a, b) => b.waste - a.waste || b.cycles - a.cycles).map(({ pc }) => pc);
  }

  // The instruction that best stands for a line, or -1.
  mainPc(line) {
    const accesses = this.rankAccesses(line.pcs);
    const buggy = accesses.find((pc) => this.instructions[pc].column === line.findings[0]?.column);
    return buggy ?? accesses[0] ?? best(line.pcs, (pc) => this.costOf([pc]).cycles) ?? -1;
  }

  // The recorded event in which a finding's access took place, or -1.
  eventOf({ pc, group, item, allocation, allocation_bytes: bytes, offset }) {
    if (!this.events) return -1;
    const { issues, accesses } = this.events;
    const { lanes } = this.machine;
    const [warp, lane] = [Math.floor(item / lanes), item % lanes];
    const isFaulty = (event) => {
      const row = issues.access[event];
      if (row < 0 || issues.group[event] !== group || issues.warp[event] !== warp) return false;
      const address = accesses.addresses[row * lanes + lane];
      // Memory does not serve a lane that is out of bounds.
      if (offset < 0 || offset >= bytes) return address < 0 && this.events.isActive(event, lane);
      const isThere = (region) => region.name === allocation && region.address + offset === address;
      return this.timing.regions.some(isThere);
    };
    return this.events.ofPcs([pc]).find(isFaulty) ?? -1;
  }

  get groupSize() {
    return this.local_size.reduce((a, b) => a * b);
  }

  // Whether the line ran with clearly fewer lanes than a warp of this launch has.
  isDivergent(line) {
    const full = this.groupSize / Math.ceil(this.groupSize / this.machine.lanes);
    return line.cost.lanes !== null && line.cost.lanes < 0.9 * full;
  }

  describeGroup(group) {
    return `${this.words.group} ${whole(group)}`;
  }

  describeItem(group, warp, lane) {
    let groups = group;
    let items = warp * this.machine.lanes + lane;
    const axes = this.local_size.slice(0, this.dimensions).map((size, axis) => {
      const across = Math.ceil(this.global_size[axis] / size);
      const groupId = groups % across;
      // The last group may be short.
      const own = Math.min(size, this.global_size[axis] - groupId * size);
      const localId = items % own;
      groups = Math.floor(groups / across);
      items = Math.floor(items / own);
      return { groupId, localId, globalId: this.global_offset[axis] + groupId * size + localId };
    });
    const spell = (id) =>
      axes.length > 1 ? `(${axes.map((a) => a[id]).join(", ")})` : axes[0][id];
    const { item, group: groupWord, by_group: isByGroup } = this.words;
    return isByGroup
      ? `${item} ${spell("localId")} of ${groupWord} ${spell("groupId")}`
      : `${item} ${spell("globalId")}`;
  }
}
