// Actors in a camera's picture: their pixels, boxes and paths.
"use strict";

const NEAR_PLANE_M = 0.5;
const EGO_BODY_COLOUR = "#ffffff";

// lensOf returns how a view's camera sees segments of the world, on a canvas of the given width.
function lensOf(view, canvasWidth) {
  const [fx, fy, cx, cy] = view.pinhole;
  const [m, zoom] = [view.pose, canvasWidth / view.width];
  const inCamera = ([x, y, z]) => [0, 1, 2].map((k) => m[k] * (x - m[3]) + m[4 + k] * (y - m[7]) + m[8 + k] * (z - m[11]));
  const project = ([x, y, z]) => [zoom * ((fx * x) / z + cx + 0.5), zoom * ((fy * y) / z + cy + 0.5)];
  const inFront = (point) => point[2] >= NEAR_PLANE_M;
  const clip = (a, b) => (inFront(a) ? a : a.map((value, k) => value + ((b[k] - value) * (NEAR_PLANE_M - a[2])) / (b[2] - a[2])));
  return (segments) => segments
    .map((ends) => ends.map(inCamera))
    .filter((ends) => ends.some(inFront))
    .map(([a, b]) => [clip(a, b), clip(b, a)].map(project));
}

const segmentsOf = (points) => points.slice(1).map((point, i) => [points[i], point]);
const floorOf = (body) => body.position[2] - body.size[2] / 2;

// boxEdges returns those of the floor first.
function boxEdges(body) {
  const [floor, roof] = [floorOf(body), floorOf(body) + body.size[2]].map((z) => footprint(body).map((corner) => [...corner, z]));
  return [...segmentsOf([...floor, floor[0]]), ...segmentsOf([...roof, roof[0]]), ...floor.map((corner, i) => [corner, roof[i]])];
}

// inPicture returns the actors that a view shows, each with its bounds on the canvas.
function inPicture(canvas, view, bodies) {
  const lens = lensOf(view, canvas.clientWidth);
  return bodies.slice(1).filter((body) => !body.hidden)
    .map((body) => ({ body, box: boundsOf(lens(boxEdges(body)).flat()) }))
    .filter(({ box }) => overlap(box, wholeOf(canvas)));
}

// outline draws an actor's box and its predicted path on the ground. A followed one also gets the path that it took.
function outline(context, view, body, isFollowed) {
  const lens = lensOf(view, context.canvas.clientWidth);
  const boldness = clamp(context.canvas.clientWidth / 600, 0.5, 1);
  const draw = (segments, width, dash) => lens(segments).forEach((ends) => stroke(context, ends, bodyColour(body), width * boldness, dash));
  const path = (steps) => segmentsOf([body.position, ...steps.map((step) => step.slice(1))].map(([x, y]) => [x, y, floorOf(body)]));
  draw(boxEdges(body).slice(0, isClutter(body) && !isFollowed ? 4 : 12), isFollowed ? 2.4 : body.moving ? 1.6 : 0.8);
  draw(path(body.predicted), 2.5, [5, 4]);
  if (isFollowed) draw(path(body.seen), 2.5);
}

function tintInstances(context, view, bodies) {
  const words = Array.from({ length: 256 }, (_, id) => (id === 0 ? 0 : wordOf(id in bodies ? bodyColour(bodies[id]) : EGO_BODY_COLOUR)));
  const mask = raster(view.width, view.height, (out) => view.instances.forEach((id, i) => (out[i] = words[id])));
  faintly(context, 0.42, () => cover(context, mask));
}

// drawActors outlines the followed actor, and with all the others too. It returns those that the view shows.
function drawActors(context, view, bodies, followed, all) {
  const shown = inPicture(context.canvas, view, bodies);
  for (const { body } of shown) {
    if (body.id === followed) outline(context, view, body, true);
    else if (all) faintly(context, followed === undefined ? 1 : 0.45, () => outline(context, view, body, false));
  }
  return shown;
}
