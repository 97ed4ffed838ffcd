// The state of the page, and the controls that change it.
"use strict";

const SLOWEST_STEP_S = 0.25; // between pictures in play, however far apart they were taken
const ADDRESS_GAP_MS = 110; // browsers refuse more than about a hundred changes to the address in ten seconds

const horizons = Object.keys(drive.images)
  .filter((name) => name.startsWith("predicted/h"))
  .map((name) => Number(name.slice("predicted/h".length)))
  .sort((a, b) => a - b);

const choices = {
  view: [["wipe", "Wipe"], ["error", "Error"], ["depth", "Depth"], ["actors", "Actors"]],
  horizon: horizons.map((horizon) => [horizon, `${horizon} ahead`]),
  camera: [["predicted", "Predicted camera"], ["given", "Given camera"]].filter(([name]) => drive.images[`${name}/h${horizons[0]}`]),
  zoom: [["near", "Near"], ["far", "Far"], ["route", "Route"]],
  ground: drive.hasGrid ? [["grid", "Grid"], ["pixels", "Pixels"]] : [],
};

const UNMOVED = { magnify: 1, pan: [0, 0] };

// Besides these, it has a value of each choice. sensor names the camera of the large picture, and is empty for the reference one.
const state = { index: 0, wipe: 0.5, playing: false, followed: undefined, sensor: "", absentFrame: undefined, ...UNMOVED };

const seek = (index) => change({ index });

let drawing;

// change draws the latest state as soon as any earlier drawing is done, so that a drag never builds up a queue.
function change(changes) {
  if ("index" in changes) state.absentFrame = undefined;
  Object.assign(state, changes);
  const thisDrawing = (drawing = Promise.allSettled([drawing]).then(() => drawing === thisDrawing && draw({ ...state })));
  return thisDrawing;
}

async function draw(state) {
  const [scene, pictures] = await Promise.all([loadScene(nearestOf(drive.scenes, state.index)), loadPictures(nearestOf(drive.pictured, state.index))]);
  await Promise.all(pictures.views.map((view) => decodeImages(view, ["real", "depth", predictionName(view, state)])));

  for (const [name, options] of Object.entries(choices)) {
    options.forEach(([value], i) => (byId(name).children[i].ariaPressed = value === state[name]));
  }
  const comparing = state.view === "wipe" || state.view === "error";
  byId("horizon").hidden = !comparing || horizons.length === 0;
  byId("camera").hidden = !comparing || choices.camera.length < 2 || state.sensor !== "";
  byId("ground").hidden = !drive.hasGrid;
  drawRig(pictures, state);
  drawViewer(pictures, state);
  showFollowed(scene, state);
  for (const plot of plots) plot.show(state.index);
  drawBirdseye(scene, pictures, state);
  showTimeline(state);
  writeAddress(state);
}

let [addressTimer, addressWrittenMs] = [undefined, -Infinity];

function writeAddress(state) {
  const entries = [
    ["frame", series.frame[state.index]], ...Object.keys(choices).map((name) => [name, state[name]]),
    ["sensor", state.sensor || undefined], ["actor", followedId(state.followed, state.index)],
  ];
  const write = () => {
    addressWrittenMs = performance.now();
    history.replaceState(null, "", `#${new URLSearchParams(entries.filter(([, value]) => value !== undefined))}`);
  };
  clearTimeout(addressTimer);
  const waitMs = addressWrittenMs + ADDRESS_GAP_MS - performance.now();
  if (waitMs > 0) addressTimer = setTimeout(write, waitMs);
  else write();
}

function readAddress(hash) {
  const asked = new URLSearchParams(hash.slice(1));
  const number = (name) => (/^\d+$/.test(asked.get(name)) ? Number(asked.get(name)) : undefined);
  for (const [name, options] of Object.entries(choices).filter(([, options]) => options.length > 0)) {
    [state[name]] = options.find(([value]) => String(value) === asked.get(name)) ?? options[0];
  }
  // The first frames have no prediction to show.
  const frame = number("frame") ?? series.frame[nearestOf(drive.pictured, drive.frames / 2)];
  const index = least(series.frame.keys(), (other) => Math.abs(series.frame[other] - frame));
  const followed = number("actor") === undefined ? undefined : { id: number("actor"), epoch: series.epoch[index] };
  change({ index, followed, sensor: asked.get("sensor") ?? "", playing: false, absentFrame: series.frame[index] === frame ? undefined : frame });
}

// neighbour returns the next frame with pictures in a direction, or undefined.
const neighbour = (direction) => (direction > 0 ? drive.pictured.find((index) => index > state.index) : drive.pictured.findLast((index) => index < state.index));

let playTimer;

async function play(playing, index = state.index) {
  clearTimeout(playTimer);
  const started = performance.now();
  await change({ playing, index });
  if (!state.playing) return;
  const next = neighbour(1);
  if (next === undefined) return play(false);
  const stepMs = 1000 * Math.min(SLOWEST_STEP_S, series.time[next] - series.time[state.index]);
  clearTimeout(playTimer);
  playTimer = setTimeout(() => state.playing && play(true, neighbour(1)), stepMs - (performance.now() - started));
}

function showFrame() {
  const { top, bottom } = byId("stage").getBoundingClientRect();
  if (top < 0 || bottom > byId("transport").offsetTop) byId("frame").scrollIntoView({ block: "start" });
}

function togglePlay() {
  if (!state.playing) showFrame();
  play(!state.playing, neighbour(1) === undefined && !state.playing ? drive.pictured[0] : state.index);
}

for (const [name, options] of Object.entries(choices)) {
  const choose = (value) => change({ [name]: value, ...(name === "zoom" && UNMOVED) });
  byId(name).append(...options.map(([value, label]) => element("button", { onclick: () => choose(value) }, label)));
}
for (const card of document.querySelectorAll(".gallery a")) {
  card.onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    Object.assign(state, UNMOVED);
    readAddress(card.hash);
    showFrame();
  };
}
if (drive.stride > 1) byId("coverage").textContent = `The plots cover every frame; one in ${drive.stride} and the worst have pictures.`;

byId("play").onclick = togglePlay;
onresize = () => change({});
onhashchange = ({ newURL }) => readAddress(new URL(newURL).hash);
// A control keeps the keys only when the keyboard reached it.
onpointerup = ({ target }) => target.closest?.("select") || document.activeElement.blur();
onkeydown = (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  const [view] = choices.view[Number(event.key) - 1] ?? [];
  if (event.key === " " && !event.target.matches("button, select, summary")) togglePlay();
  else if (direction && !event.target.matches("#wipe")) play(false, neighbour(direction));
  else if (view) change({ view });
  else if (event.key === "Escape") follow();
  else return;
  event.preventDefault();
};
readAddress(location.hash);
