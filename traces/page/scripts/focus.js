// Keeps the keyboard's place while the page is drawn again.

const CONTROLS = "button, select, summary";
// For each view, the control that had the focus when the view was left
const leftAt = new Map();
let shownView;

export function keepingFocus(view, draw) {
  const old = document.activeElement;
  const area = old.closest("header, section");
  const position = area ? [...area.querySelectorAll(CONTROLS)].indexOf(old) : -1;
  const isNewView = view !== shownView;
  if (isNewView) leftAt.set(shownView, area?.matches("section") ? old : null);
  shownView = view;
  draw();
  if (position < 0 || (old.isConnected && !area.hidden)) return;
  const tab = document.querySelector(".tab[aria-current]");
  const controls = area.hidden ? [] : [...area.querySelectorAll(CONTROLS)];
  const isTwin = (each) => each?.textContent === old.textContent && each.title === old.title;
  const twin = isTwin(controls[position]) ? controls[position] : controls.find(isTwin);
  const choices = isNewView
    ? [leftAt.get(view), old.matches(".tab") ? tab : twin, tab]
    : [twin, controls[position], tab];
  // A control that is gone, hidden or disabled refuses the focus.
  for (const choice of choices) {
    choice?.focus({ preventScroll: true });
    if (document.activeElement === choice) return;
  }
}
