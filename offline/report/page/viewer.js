// The large picture: wipe, error, depth and actors.
"use strict";

const NEAREST_M = 2;
const FARTHEST_M = 80;
const WORST_ERROR = 80; // grey levels at the top of the error scale

const depthOfLevel = (level) => NEAREST_M * (255 / Math.max(level, 1)) ** 2;

// ramp returns 256 RGBA entries that run through the colours.
function ramp(...colours) {
  const context = element("canvas", { width: 256, height: 1 }).getContext("2d");
  context.fillStyle = context.createLinearGradient(0, 0, 256, 0);
  colours.forEach((colour, i) => context.fillStyle.addColorStop(i / (colours.length - 1), colour));
  context.fillRect(0, 0, 256, 1);
  return context.getImageData(0, 0, 256, 1);
}

const errorScale = { ramp: ramp("#05050c", "#47127a", "#c23a68", "#f98d3c", "#fdf6b0"), from: "0", to: `${WORST_ERROR} levels` };
const depthScale = { ramp: ramp("#fff3b0", "#f59a3d", "#b5c94a", "#23a79a", "#2d5aa8", "#17123a"), from: `${NEAREST_M} m`, to: `${FARTHEST_M} m` };

// pixelAt returns the index of the view's pixel at a point of a canvas.
function pixelAt(canvas, view, [x, y]) {
  const column = clamp(Math.floor((x / canvas.clientWidth) * view.width), 0, view.width - 1);
  return clamp(Math.floor((y / canvas.clientHeight) * view.height), 0, view.height - 1) * view.width + column;
}

// heatMap paints a value for each pixel, placed on the scale by share, and returns the values' text at a point.
function heatMap(context, view, scale, value, share, unit) {
  const colours = new Uint32Array(scale.ramp.data.buffer);
  cover(context, raster(view.width, view.height, (out) => {
    for (let i = 0; i < out.length; i++) out[i] = colours[clamp(Math.round(255 * share(value(4 * i))), 0, 255)];
  }));
  return { scale, probe: (point) => `${value(4 * pixelAt(context.canvas, view, point)).toFixed(1)} ${unit}` };
}

// Only the reference camera has predictions at the given pose.
const predictionName = (view, state) => `${view.name ? "predicted" : state.camera}/h${state.horizon}`;
const noPrediction = { left: "No prediction of this frame is in the report", right: "Real" };

// Each painter draws over the real frame and returns its captions.
const painters = {
  wipe(context, view, state) {
    const drawn = view.decoded[predictionName(view, state)];
    if (!drawn) return noPrediction;
    const { clientWidth: width, clientHeight: height } = context.canvas;
    const x = state.wipe * width;
    context.drawImage(drawn, 0, 0, state.wipe * drawn.width, drawn.height, 0, 0, x, height);
    stroke(context, [[x, 0], [x, height]], "#fff", 1.5);
    return { left: `Predicted ${framesText(state.horizon)} earlier`, right: "Real", handle: [x, height / 2] };
  },

  error(context, view, state) {
    const drawn = view.decoded[predictionName(view, state)];
    if (!drawn) return noPrediction;
    const [a, b] = [drawn, view.decoded.real].map((image) => pixels(image, view.width, view.height));
    const error = (i) => Math.sqrt(((a[i] - b[i]) ** 2 + (a[i + 1] - b[i + 1]) ** 2 + (a[i + 2] - b[i + 2]) ** 2) / 3);
    return { left: "Error", ...heatMap(context, view, errorScale, error, (levels) => levels / WORST_ERROR, "levels") };
  },

  depth(context, view) {
    if (!view.decoded.depth) return { left: "No depth of this picture is in the report", right: "Real" };
    const levels = pixels(view.decoded.depth, view.width, view.height);
    const share = (metres) => Math.log(metres / NEAREST_M) / Math.log(FARTHEST_M / NEAREST_M);
    return { left: "Depth", ...heatMap(context, view, depthScale, (i) => depthOfLevel(levels[i]), share, "m") };
  },

  actors(context, view, state, bodies) {
    if (view.instances) tintInstances(context, view, bodies);
    const shown = inPicture(context.canvas, view, bodies);
    return { right: `${shown.length} in sight, ${shown.filter(({ body }) => body.moving).length} moving` };
  },
};

// paintView draws a camera's picture as the state has it, with its actors but without their names.
function paintView(canvas, view, pictures, state) {
  if (view.decoded.real) canvas.style.aspectRatio = `${view.width} / ${view.height}`;
  const context = sharpContext(canvas);
  if (!view.decoded.real) return { context, left: "This camera gave no image for this frame", shown: [] };
  cover(context, view.decoded.real);
  const painted = painters[state.view](context, view, state, pictures.bodies);
  const followed = followedId(state.followed, pictures.index);
  return { ...painted, context, followed, shown: drawActors(context, view, pictures.bodies, followed, state.view === "actors") };
}

function drawHandle(context, [x, y]) {
  dot(context, [x, y], 14, "#fff");
  for (const side of [-1, 1]) stroke(context, [[3, -4], [7, 0], [3, 4]].map(([dx, dy]) => [x + side * dx, y + dy]), theme.page, 1.8);
}

// viewer is what the picture now shows, for the pointer to ask.
let viewer = {};

function drawViewer(pictures, state) {
  const canvas = byId("picture");
  const view = pictures.views.find(({ name }) => name === state.sensor) ?? pictures.views[0];
  if (view.decoded.real) byId("stage").style.maxWidth = `calc(var(--picture-height) * ${view.width / view.height})`;
  const { context, left = "", right = "", scale, probe, handle, shown, followed } = paintView(canvas, view, pictures, state);
  if (handle) drawHandle(context, handle);
  const labels = drawLabels(context, bodyLabels(shown.filter(({ body }) => state.view === "actors" || body.id === followed), followed, true));
  viewer = { view, bodies: pictures.bodies, index: pictures.index, shown, labels, probe, wiping: Boolean(handle) };

  showStandIn(byId("picture-notice"), state.index, pictures.index, "pictures");
  byId("stage").className = pictures.index !== state.index ? "standing-in" : conditionAt(state.index).invalid ? "invalid" : "";
  byId("left-tag").textContent = [view.name, left].filter(Boolean).join(" · ");
  byId("right-tag").textContent = right;
  byId("probe").textContent = probe ? "Point or tap for a value" : "";
  byId("wipe").hidden = !handle;
  byId("wipe").value = state.wipe;
  showProbe();
  canvas.style.cursor = handle ? "ew-resize" : "crosshair";
  byId("scale").hidden = !scale;
  if (scale) {
    const [from, bar, to] = byId("scale").children;
    [from.textContent, to.textContent] = [scale.from, scale.to];
    bar.getContext("2d").putImageData(scale.ramp, 0, 0);
  }
}

// bodyInPicture returns the actor whose name, pixels or box are at a point, in that order.
function bodyInPicture(point) {
  const { view, bodies, shown, labels } = viewer;
  const instance = view.instances?.[pixelAt(byId("picture"), view, point)];
  const boxed = shown.filter(({ body, box }) => !isClutter(body) && holds(box, point));
  return labels.find(({ label }) => holds(label, point))?.body
    ?? (instance && bodies[instance] && !isClutter(bodies[instance]) ? bodies[instance] : undefined)
    ?? least(boxed, ({ box }) => box.width * box.height)?.body;
}

function moveWipe([x]) {
  if (viewer.wiping) change({ wipe: clamp(x / byId("picture").clientWidth, 0, 1) });
}

let probed;

function showProbe(point = probed) {
  probed = point;
  if (viewer.probe && point) byId("probe").textContent = viewer.probe(point);
}

onGestures(byId("picture"), {
  point: showProbe,
  drag: moveWipe,
  tap(point) {
    const body = bodyInPicture(point);
    if (body) follow(body.id, viewer.index);
    else moveWipe(point);
  },
});
byId("picture").onpointerleave = ({ pointerType }) => {
  if (pointerType === "mouse") probed = undefined;
};
byId("wipe").oninput = ({ target }) => change({ wipe: target.valueAsNumber });
