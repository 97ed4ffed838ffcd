// Drawing, and the gestures that act on a drawing.
"use strict";

const TAP_PX = 6; // a pointer that moves further is dragging

const theme = Object.fromEntries(
  ["page", "rule", "text", "quiet", "predicted", "real", "bad", "free", "occupied"].map((name) => [
    name,
    getComputedStyle(document.documentElement).getPropertyValue(`--${name}`),
  ]),
);

function bodyColour(body) {
  if (body.id === EGO_ID) return theme.text;
  if (isClutter(body)) return theme.quiet;
  // Hues a golden angle apart, each light enough for dark text.
  const hue = (body.id * 137.5 + 330) % 360;
  const channel = (peak) => 130 + 118 * Math.max(0, Math.min(1, Math.abs(((hue - peak + 360) % 360) - 180) / 60 - 1));
  return `#${[0, 120, 240].map((peak) => Math.round(channel(peak)).toString(16)).join("")}`;
}

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// pixels returns the image's RGBA bytes at the given size.
function pixels(image, width, height) {
  const context = element("canvas", { width, height }).getContext("2d", { willReadFrequently: true });
  context.drawImage(image, 0, 0, width, height);
  return context.getImageData(0, 0, width, height).data;
}

// raster returns a canvas whose pixels paint sets, each as one word.
function raster(width, height, paint) {
  const image = new ImageData(width, height);
  paint(new Uint32Array(image.data.buffer));
  const canvas = element("canvas", { width, height });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

// wordOf returns an opaque colour, given as #rrggbb, as raster takes it.
const wordOf = (colour) => new Uint32Array(Uint8Array.from([...colour.match(/\w\w/g), "ff"], (hex) => parseInt(hex, 16)).buffer)[0];

// sharpContext clears a canvas, matches it to the screen's density, and returns a context in CSS pixels.
function sharpContext(canvas) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = `11.5px ${getComputedStyle(canvas).fontFamily}`;
  context.lineJoin = "round";
  return context;
}

const cover = (context, image) => context.drawImage(image, 0, 0, context.canvas.clientWidth, context.canvas.clientHeight);

function stroke(context, points, colour, width = 1, dash = []) {
  context.beginPath();
  for (const [x, y] of points) context.lineTo(x, y);
  Object.assign(context, { strokeStyle: colour, lineWidth: width });
  context.setLineDash(dash);
  context.stroke();
  context.setLineDash([]);
}

function dot(context, [x, y], radius, colour) {
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  context.fillStyle = colour;
  context.fill();
}

function faintly(context, alpha, draw) {
  const before = context.globalAlpha;
  context.globalAlpha = before * alpha;
  draw();
  context.globalAlpha = before;
}

// roundStep returns the least of 1, 2 and 5 times a power of ten that is at least span.
function roundStep(span) {
  const power = 10 ** Math.floor(Math.log10(span));
  return power * [1, 2, 5, 10].find((factor) => power * factor >= span);
}

const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const distance = ([x, y], [u, v]) => Math.hypot(x - u, y - v);
const holds = (box, [x, y]) => x >= box.x && x <= box.x + box.width && y >= box.y && y <= box.y + box.height;
const overlap = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
const wholeOf = (canvas) => ({ x: 0, y: 0, width: canvas.clientWidth, height: canvas.clientHeight });

function boundsOf(points) {
  const [[x, right], [y, bottom]] = [0, 1].map((axis) => [Math.min, Math.max].map((extreme) => extreme(...points.map((point) => point[axis]))));
  return { x, y, width: right - x, height: bottom - y };
}

// onGestures tells a tap from a drag and a pinch, alike for a mouse and for fingers. point also follows a mouse that only hovers.
function onGestures(canvas, { point, tap, drag, pinch }) {
  const down = new Map();
  let dragging = false;
  const at = (event) => [event.offsetX, event.offsetY];
  canvas.onpointerdown = (event) => {
    if (event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    down.set(event.pointerId, at(event));
    dragging = down.size > 1;
    point?.(at(event));
  };
  canvas.onpointermove = (event) => {
    const [from, to] = [down.get(event.pointerId), at(event)];
    point?.(to);
    if (!from || (!dragging && distance(from, to) < TAP_PX)) return;
    dragging = true;
    down.set(event.pointerId, to);
    const other = [...down.values()].find((place) => place !== to);
    if (other) pinch?.(other, distance(to, other) / Math.max(1, distance(from, other)));
    else drag?.(to, from);
  };
  canvas.onpointerup = (event) => {
    if (down.delete(event.pointerId) && !dragging) tap(at(event));
  };
  canvas.onpointercancel = (event) => down.delete(event.pointerId);
}

// showStandIn says that a frame lacks something and which frame is shown in its place, or hides the notice if none is.
function showStandIn(notice, index, shownIndex, lacking) {
  notice.hidden = index === shownIndex;
  if (notice.hidden) return;
  const apart = `${clock(Math.abs(series.time[shownIndex] - series.time[index]))} ${shownIndex < index ? "earlier" : "later"}`;
  const link = element("button", { className: "link", onclick: () => seek(shownIndex) }, `frame ${series.frame[shownIndex]}`);
  notice.replaceChildren(`Frame ${series.frame[index]} has no ${lacking}. This is `, link, `, ${apart}.`);
}
