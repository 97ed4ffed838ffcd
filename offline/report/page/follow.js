// Following one body: the menu that chooses it, its errors in this frame, and its plot.
"use strict";

const UNSCORED = 0xffff;

// follow starts to follow the body that has an id in a frame, or with none stops.
const follow = (id, index) => change({ followed: id === undefined ? undefined : { id, epoch: series.epoch[index] } });

const trackOf = (followed) => followed && drive.tracks[`${followed.epoch}/${followed.id}`];

// plotOf returns the plot of a followed body's errors, or undefined if it has none.
function plotOf(followed) {
  const track = trackOf(followed);
  if (!track?.errors) return undefined;
  const body = { id: followed.id, class: track.class, moving: true };
  const centimetres = new Uint16Array(bytesOf(track.errors).buffer);
  const [own, baseline] = [0, 1].map((column) => Float32Array.from({ length: track.last + 1 }, (_, index) => {
    const value = centimetres[2 * (index - track.first) + column] ?? UNSCORED;
    return value === UNSCORED ? NaN : value / 100;
  }));
  const colour = bodyColour(body);
  const lines = [{ label: "gswam", values: own, colour }, { label: "constant velocity", values: baseline, colour, baseline: true }];
  const plot = new Plot({ title: `Error at 1 s of ${nameOf(body)}`, unit: "m", fromZero: true, lines, first: track.first, last: track.last });
  plot.element.id = "followed-plot";
  return plot;
}

const followedPlot = lastResult((followed) => {
  byId("followed-plot")?.remove();
  const plot = plotOf(followed);
  if (plot) byId("plots").prepend(plot.element);
  return plot;
});

// An open menu would close if it were rebuilt, so that happens only when its entries change.
const fillMenu = lastResult((entries) => {
  byId("actor").replaceChildren(...JSON.parse(entries).map(([value, text]) => element("option", { value }, text)));
});

function describe(body, scene) {
  const [ego] = scene.bodies;
  const facts = [body.hidden ? "out of sight" : body.moving ? `${body.speed.toFixed(1)} m/s` : "standing"];
  if (body !== ego) facts.push(`${distance(body.position, ego.position).toFixed(0)} m away`);
  const errors = body.seen.filter(onSecond).map(([dt, , , error]) => `${error.toFixed(2)} m at ${dt} s`);
  if (errors.length > 0) facts.push(`error ${errors.join(", ")}`);
  else if (body.predicted.length > 0) facts.push("this frame's prediction was not scored");
  return facts.join(" · ");
}

function showFollowed(scene, state) {
  const { followed } = state;
  const body = scene.bodies.find(({ id }) => id === followedId(followed, scene.index));
  const track = trackOf(followed);
  const listed = scene.bodies.filter((other) => other.moving || other === body).map((other) => [other.id, nameOf(other)]);
  if (followed && !body) listed.push(["gone", nameOf({ id: followed.id, class: track?.class ?? "actor" })]);
  fillMenu(JSON.stringify([["", followed ? "Stop following" : "Follow an actor"], ...listed]));
  byId("actor").value = body?.id ?? (followed ? "gone" : "");
  byId("actor").onchange = ({ target }) => follow(target.value === "" ? undefined : Number(target.value), scene.index);

  const where = scene.index === state.index ? "" : `In frame ${series.frame[scene.index]}: `;
  const gone = `Not in this frame.${track ? ` It is in frames ${series.frame[track.first]} to ${series.frame[track.last]}.` : ""}`;
  byId("followed").textContent = body ? where + describe(body, scene) : followed ? gone : "or click one in the picture or from above, to see its errors.";
  byId("followed").className = body ? "" : "hint";
  followedPlot(followed)?.show(state.index);
}
