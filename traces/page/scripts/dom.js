// Building elements. Text only ever enters the page as text nodes, never as markup.

const SVG_NAMESPACE = "http://www.w3.org/2000/svg";

export function byId(id) {
  return document.getElementById(id);
}

// `name` is a tag and its classes, as in "td.number". A plain object may come first, of
// attributes, `on...` listeners and a `style` object. Absent children are skipped.
export function html(name, ...contents) {
  const [tag, ...classes] = name.split(".");
  return furnish(document.createElement(tag), classes, contents);
}

export function svg(name, ...contents) {
  const [tag, ...classes] = name.split(".");
  return furnish(document.createElementNS(SVG_NAMESPACE, tag), classes, contents);
}

function furnish(node, classes, contents) {
  node.classList.add(...classes);
  const attributes = contents[0]?.constructor === Object ? contents.shift() : {};
  for (const [key, value] of Object.entries(attributes)) {
    if (key === "style") Object.assign(node.style, value);
    else if (key.startsWith("on")) node.addEventListener(key.slice(2), value);
    else if (isPresent(value)) node.setAttribute(key, value);
  }
  return fill(node, contents);
}

function isPresent(value) {
  return value !== undefined && value !== null && value !== false;
}

export function fill(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity).filter(isPresent)) node.append(child);
  return node;
}

export function button(text, hint, onclick, isEnabled = true) {
  return html("button", { type: "button", title: hint, onclick, disabled: !isEnabled && "" }, text);
}

// Makes a function that calls `draw` only if one of `inputs()` has changed since it last did.
export function onChange(inputs, draw) {
  let last = null;
  return () => {
    const now = inputs();
    if (last?.every((value, i) => value === now[i])) return;
    last = now;
    draw();
  };
}

// Asking the browser is slow, so each style is asked for once in a frame.
export const stylesOfFrame = new Map();

function rootStyle(name) {
  if (!stylesOfFrame.has(name)) {
    stylesOfFrame.set(name, getComputedStyle(document.body).getPropertyValue(name).trim());
  }
  return stylesOfFrame.get(name);
}

export function themeColour(name) {
  return rootStyle(`--${name}`);
}

// Text grows with the window, for slides. Pictures measure themselves in its size.
export function textSize() {
  return Number.parseFloat(rootStyle("font-size"));
}

// What a picture's size depends on
export function windowSize() {
  return [innerWidth, innerHeight, textSize()];
}

export function pixelRatio() {
  return Math.min(2, Math.ceil(devicePixelRatio));
}

// Sizes and clears a canvas, and gives a context that draws in CSS pixels.
export function blankCanvas(canvas, width, height) {
  const ratio = pixelRatio();
  if (canvas.width !== width * ratio || canvas.height !== height * ratio) {
    Object.assign(canvas, { width: width * ratio, height: height * ratio });
    Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  }
  const context = canvas.getContext("2d");
  context.setTransform(ratio, 0, 0, ratio, 0, 0);
  context.clearRect(0, 0, width, height);
  context.font = `${0.82 * textSize()}px ${rootStyle("font-family")}`;
  context.textBaseline = "middle";
  return context;
}

export function showTip(event, ...contents) {
  const tip = fill(byId("tooltip"), contents);
  tip.hidden = !tip.firstChild;
  const isLow = event.clientY + tip.offsetHeight + 24 > innerHeight;
  const left = Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 8);
  const top = isLow ? event.clientY - tip.offsetHeight - 12 : event.clientY + 16;
  Object.assign(tip.style, { left: `${Math.max(0, left)}px`, top: `${Math.max(0, top)}px` });
}

export function hideTip() {
  byId("tooltip").hidden = true;
}

// The attributes that give an element a tooltip, which `describe` makes when it is needed.
export function withTip(describe) {
  return { onpointermove: (event) => showTip(event, describe(event)), onpointerleave: hideTip };
}
