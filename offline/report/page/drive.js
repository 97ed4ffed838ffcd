// The page's data. A frame is known by its index in the drive; series.frame gives its number.
"use strict";

const byId = (id) => document.getElementById(id);
const drive = JSON.parse(byId("drive").textContent);
const EGO_ID = 0;

const bytesOf = (base64) => Uint8Array.from(atob(base64), (c) => c.charCodeAt(0));
const unpack = (base64) => new Response(new Blob([bytesOf(base64)]).stream().pipeThrough(new DecompressionStream("deflate"))).json();

// series[key][index] is one frame's value: NaN or undefined where it has none.
const series = Object.fromEntries(Object.entries(drive.series).map(([key, text]) => [key, new Float32Array(bytesOf(text).buffer)]));

const conditionAt = (index) => drive.conditions[series.condition[index]];

// stretches are the runs of frames that have the same thing wrong with them.
const stretches = [];
series.condition.forEach((value, index) => {
  const { starting, invalid, faults } = drive.conditions[value];
  if (!starting && !invalid && faults.length === 0) return;
  if (value === series.condition[index - 1]) stretches.at(-1).last = index;
  else stretches.push({ first: index, last: index, starting, invalid, faults });
});

// least returns the item with the lowest cost, or undefined if there is none.
function least(items, cost) {
  let [best, lowest] = [undefined, Infinity];
  for (const item of items) {
    const value = cost(item);
    if (value < lowest) [best, lowest] = [item, value];
  }
  return best;
}

const nearestOf = (indices, index) => least(indices, (other) => Math.abs(other - index));
const indices = (first, last) => Array.from({ length: last - first + 1 }, (_, i) => first + i);

// lastResult wraps a function of one argument, so that calling it again with the same one costs nothing.
function lastResult(compute) {
  let [key, result] = [];
  return (argument) => {
    if (argument !== key) [key, result] = [argument, compute(argument)];
    return result;
  };
}

// expandRuns undoes the run-length code of a mask or a grid.
function expandRuns(runs, values) {
  for (let run = 0, at = 0; run < runs.length; at += runs[run + 1], run += 2) values.fill(runs[run], at, at + runs[run + 1]);
  return values;
}

const stored = (kind, index) => JSON.parse(byId(`${kind}-${series.frame[index]}`).textContent);

async function readScene(index) {
  const scene = await unpack(stored("scene", index));
  const bodies = scene.bodies.map((body) => ({ predicted: [], seen: [], ...body }));
  return { index, bodies, grid: scene.grid };
}

const loadScene = lastResult(readScene);

// loadPictures returns a frame's views with their own scene. A view's images are decoded by decodeImages.
const loadPictures = lastResult(async (index) => {
  const { views, instances } = stored("pictures", index);
  for (const view of views) view.decoded = {};
  const [reference] = views;
  if (instances) reference.instances = expandRuns(await unpack(instances), new Uint8Array(reference.width * reference.height));
  return { ...(await readScene(index)), views };
});

function decodeImages(view, names) {
  return Promise.all(names.filter((name) => name in view.images && !view.decoded[name]).map(async (name) => {
    view.decoded[name] = await createImageBitmap(new Blob([bytesOf(view.images[name])], { type: "image/jpeg" }));
  }));
}

// footprint returns the corners of a body's box on the ground, front left first.
function footprint({ position: [x, y], yaw, size: [length, width] }) {
  const [cos, sin] = [Math.cos(yaw), Math.sin(yaw)];
  return [[1, 1], [1, -1], [-1, -1], [-1, 1]].map(([along, across]) => [
    x + (along * length * cos - across * width * sin) / 2,
    y + (along * length * sin + across * width * cos) / 2,
  ]);
}

// A street holds dozens of standing actors of no known class. They are drawn faintly, so that the rest stand out.
const isClutter = (body) => !body.moving && body.class === "unknown";
const nameOf = (body) => (body.id === EGO_ID ? "ego" : `${body.class} ${body.id}`);

// followedId returns the id of the followed body in a frame. In another epoch, the same id is another body.
const followedId = (followed, index) => (followed?.epoch === series.epoch[index] ? followed.id : undefined);

const framesText = (count) => `${count} frame${count === 1 ? "" : "s"}`;

function clock(seconds) {
  if (seconds < 60) return `${seconds.toFixed(1)} s`;
  return `${Math.trunc(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
}
