// Keyboard control, and the help that lists it.

import { selectWorst, stepRun } from "./access.js";
import { button, byId, fill, html } from "./dom.js";
import { stepInstruction, stepWarp } from "./mask.js";
import { heading, swatch, table } from "./pieces.js";
import {
  isDark,
  selectLine,
  showAll,
  showView,
  state,
  toggleOpened,
  update,
  views,
} from "./state.js";
import { pan, zoomOnSelection } from "./viewport.js";

const KEY_NAMES = { ArrowUp: "↑", ArrowDown: "↓", ArrowLeft: "←", ArrowRight: "→", Escape: "Esc" };
const PAN_SHARE = 0.2;

// An action is given -1 for the first key of a pair, and 1 for the second.
const BINDINGS = [
  [["ArrowUp", "ArrowDown"], "Previous or next line", stepLine],
  [["Enter"], "Show or hide the line's IR and machine code", () => toggleOpened(state.line)],
  [["ArrowLeft", "ArrowRight"], "Previous or next instruction of the warp", stepInstruction],
  [["[", "]"], "Previous or next warp", stepWarp],
  [["p", "n"], "Previous or next run of the instruction", stepRun],
  [
    ["x"],
    "Worst run of the access, then the next access",
    () => state.launch.timing && selectWorst(),
  ],
  [["w", "s"], "Zoom in or out (also the wheel)", (direction) => zoomOnSelection(2 ** direction)],
  [
    ["a", "d"],
    "Pan (also drag)",
    (direction) => pan(direction * PAN_SHARE * (state.to - state.from)),
  ],
  [["0"], "Show all cycles", showAll],
  [["Escape"], "Clear the highlighted cause and lane", () => update({ cause: "", lane: -1 })],
  [["t"], "Light or dark theme", toggleTheme],
  [["f"], "Full screen, with larger text", toggleFullScreen],
  [["?"], "This help", toggleHelp],
];

export function onKey(event) {
  const { key, target } = event;
  const isForControl =
    target.matches("select") || (key === "Enter" && target.matches("button, summary"));
  const isForHelp = byId("help").open && key !== "?";
  if (event.ctrlKey || event.metaKey || event.altKey || isForControl || isForHelp) return;
  const view = views()[Number(key) - 1];
  const [keys, , action] = BINDINGS.find(([each]) => each.includes(key)) ?? [];
  const scrolls = ["summary", "compare"].includes(state.view) && key.startsWith("Arrow");
  if (scrolls || !(view || action)) return;
  event.preventDefault();
  // So that a later Enter reaches the line, not the button that was last clicked
  if (key.startsWith("Arrow")) target.blur();
  if (view) showView(view);
  else action(keys.indexOf(key) ? 1 : -1);
}

function stepLine(direction) {
  const lines = state.launch.lines.filter((line) => line.pcs.length || line === state.line);
  const next = lines[lines.indexOf(state.line) + direction];
  if (next) selectLine(next);
}

export function toggleTheme() {
  update({ theme: isDark() ? "light" : "dark" });
}

function toggleFullScreen() {
  update({ isLarge: !state.isLarge });
  if (document.fullscreenElement) document.exitFullscreen();
  else if (state.isLarge && document.fullscreenEnabled)
    document.documentElement.requestFullscreen();
}

export function toggleHelp() {
  const help = byId("help");
  if (help.open) return help.close();
  const keyRow = ([keys, meaning]) =>
    html(
      "tr",
      html(
        "td",
        keys.map((key) => html("kbd", KEY_NAMES[key] ?? key)),
      ),
      html("td.prose", meaning),
    );
  const causeRow = ({ colour, label, meaning }) =>
    html("tr", html("td", swatch(colour), label), html("td.prose.muted", meaning));
  const viewKeys = [[`1 to ${views().length}`], "Change the view"];
  fill(
    help,
    heading("Keys and colours", html("span.spacer"), button("Close", "Esc", toggleHelp)),
    html(
      "div.columns",
      table(["Key", "Action"], [viewKeys, ...BINDINGS].map(keyRow)),
      table(["Cause", "Meaning"], state.launch.causes.map(causeRow)),
    ),
    html(
      "p.muted",
      "Click a cause in a legend to highlight it. The page's address holds the selection.",
    ),
  );
  return help.showModal();
}
