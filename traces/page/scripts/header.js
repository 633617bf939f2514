// The bar at the top, and the caveat at the foot.

import { button, byId, fill, html, onChange } from "./dom.js";
import { toggleHelp, toggleTheme } from "./keys.js";
import { sum, whole } from "./numbers.js";
import { isDark, page, selectLaunch, showView, state, views } from "./state.js";

export const drawHeader = onChange(
  () => [state.launch, state.view, isDark()],
  () => {
    const { launch } = state;
    const { machine } = launch;
    const about = `on ${machine.name} · ${launch.sizes}`;
    const title = [
      page.launches.length > 1 ? launchMenu() : html("h1", launch.kernel),
      html("span.muted", { title: `${machine.about}\n${about}` }, about),
    ];
    fill(
      byId("header"),
      html("div.title", state.view === "compare" ? html("h1", "Comparison") : title),
      html("nav", { "aria-label": "Views" }, views().map(viewTab)),
      button(isDark() ? "Light" : "Dark", "Change the theme (t)", toggleTheme),
      button("?", "Keys and colours (?)", toggleHelp),
    );
    const caveats = state.view === "compare" ? page.comparison.caveats : launch.timing?.caveats;
    const caveat = caveats ? [page.modelled, ...caveats].join(" ") : page.untimed;
    fill(byId("footer"), caveat).title = caveat;
  },
);

function viewTab(view, index) {
  const attributes = {
    type: "button",
    title: `Key ${index + 1}`,
    "aria-current": view === state.view && "page",
    onclick: () => showView(view),
  };
  return html("button.tab", attributes, view[0].toUpperCase() + view.slice(1));
}

function launchMenu() {
  const options = page.launches.map((launch) => {
    const siblings = page.launches.filter((other) => other.trace === launch.trace);
    const total = sum(siblings.map((other) => other.timing?.cycles ?? 0));
    const unit = siblings.some((other) => other.timing?.timed_groups)
      ? "estimated cycles"
      : "cycles";
    const share = launch.timing && `: ${whole(launch.timing.cycles)} of ${whole(total)} ${unit}`;
    return html(
      "option",
      { selected: launch === state.launch && "" },
      launch.trace_name && `${launch.trace_name}: `,
      siblings.length > 1
        ? [`${siblings.indexOf(launch) + 1}. `, launch.kernel, share]
        : launch.kernel,
    );
  });
  const onchange = (event) => selectLaunch(page.launches[event.target.selectedIndex]);
  return html("select", { "aria-label": "Launch", onchange }, options);
}
