// The view from above: predicted against real paths around the ego, or the whole route.
"use strict";

const RANGES_M = { near: 45, far: 100 }; // from the top edge to the ego of a rig that looks only ahead
const EGO_DOWN = 0.84; // that ego's place on the canvas, from the top; with cameras all round it is in the middle
const SIGMAS_90 = 2.146; // the ellipse that holds 90% of a normal distribution in the plane
const REACH_PX = 14; // how near to a thing a tap must be
const ZOOM_STEP = 1.5;
const [LEAST_ZOOM, MOST_ZOOM] = [0.2, 200];
const TRAIL_FRAMES = 300;

// A projection has a scale in pixels a metre, and places a point of the world on the canvas.

// aroundEgo returns the projection that has the ego heading up, and draws back as far as it must to show a body.
function aroundEgo(ego, rangeM, down, { width, height }, body) {
  const [cos, sin] = [Math.cos(ego.yaw), Math.sin(ego.yaw)];
  const rightAndAhead = ([x, y]) => {
    const [dx, dy] = [x - ego.position[0], y - ego.position[1]];
    return [dx * sin - dy * cos, dx * cos + dy * sin];
  };
  const [right, ahead] = rightAndAhead((body ?? ego).position);
  const roomFor = (roomPx, metres) => (0.8 * roomPx) / Math.abs(metres);
  const scale = Math.min((EGO_DOWN * height) / rangeM, roomFor(width / 2, right), roomFor((ahead > 0 ? down : 1 - down) * height, ahead));
  const place = (point) => {
    const [x, y] = rightAndAhead(point);
    return [width / 2 + scale * x, down * height - scale * y];
  };
  return { scale, place };
}

const routePoint = (index) => [drive.origin[0] + series.x[index], drive.origin[1] + series.y[index]];

// epochAround returns the first and last frame whose poses are in the same world as a frame's.
const epochAround = (index) => [series.epoch.indexOf(series.epoch[index]), series.epoch.lastIndexOf(series.epoch[index])];

// wholeRoute returns the projection that fits some frames' route, with the world's x up.
function wholeRoute(frames, { width, height }) {
  const [[xMiddle, xSpan], [yMiddle, ySpan]] = [0, 1].map((axis) => {
    const [low, high] = [1, -1].map((sign) => routePoint(least(frames, (index) => sign * routePoint(index)[axis]))[axis]);
    return [(low + high) / 2, Math.max(high - low, 20)];
  });
  const scale = 0.85 * Math.min(height / xSpan, width / ySpan);
  return { scale, place: ([x, y]) => [width / 2 - scale * (y - yMiddle), height / 2 - scale * (x - xMiddle)] };
}

// moved applies the reader's zoom and pan.
const moved = ({ scale, place }, { magnify, pan }) => ({
  scale: scale * magnify,
  place: (point) => place(point).map((value, axis) => value * magnify + pan[axis]),
});

function drawRings(context, ego, { place, scale }) {
  const [x, y] = place(ego.position);
  const { clientWidth: width, clientHeight: height } = context.canvas;
  const [step, middle] = [roundStep(60 / scale) * scale, distance([x, y], [width / 2, height / 2])];
  Object.assign(context, { strokeStyle: `${theme.quiet}30`, lineWidth: 1 });
  for (let radius = step * Math.max(1, Math.floor((middle - width - height) / step)); radius < middle + width + height; radius += step) {
    context.beginPath();
    context.arc(x, y, radius, 0, 2 * Math.PI);
    context.stroke();
  }
}

// drawScaleBar draws one as long as the rings are apart, and returns the box that it takes.
function drawScaleBar(context, { scale }) {
  const [metres, y] = [roundStep(60 / scale), context.canvas.clientHeight - 10];
  stroke(context, [[10, y - 4], [10, y], [10 + metres * scale, y], [10 + metres * scale, y - 4]], theme.text);
  context.fillStyle = theme.text;
  context.fillText(`${Number(metres.toPrecision(3))} m`, 15, y - 5);
  return { x: 10, y: y - 18, width: metres * scale, height: 20 };
}

// region returns the outline within which a future lies nine times in ten.
function region([, x, y, xx, xy, yy]) {
  const a = Math.sqrt(xx);
  const b = a > 0 ? xy / a : 0;
  const c = Math.sqrt(Math.max(0, yy - b * b));
  return Array.from({ length: 33 }, (_, i) => {
    const [cos, sin] = [Math.cos((i * Math.PI) / 16), Math.sin((i * Math.PI) / 16)];
    return [x + SIGMAS_90 * a * cos, y + SIGMAS_90 * (b * cos + c * sin)];
  });
}

const onSecond = ([dt]) => Number.isInteger(dt);
const pointOf = ([, x, y]) => [x, y];
const pathOf = (body, steps) => [body.position.slice(0, 2), ...steps.map(pointOf)];

const boxAround = (points) => boundsOf(points.flatMap(([x, y]) => [[x - 5, y - 5], [x + 5, y + 5]]));

function drawPaths(context, body, { place }) {
  const colour = bodyColour(body);
  for (const step of body.predicted.filter(onSecond)) faintly(context, 0.25, () => stroke(context, region(step).map(place), colour));
  stroke(context, pathOf(body, body.seen).map(place), colour, 2);
  stroke(context, pathOf(body, body.predicted).map(place), colour, 1.5, [4, 4]);
  for (const point of body.predicted.filter(onSecond).map(pointOf).map(place)) {
    dot(context, point, 4.5, colour);
    dot(context, point, 3, theme.page);
  }
  for (const step of body.seen.filter(onSecond)) dot(context, place(pointOf(step)), 3.5, colour);
}

// drawErrors joins each second's predicted and real position, and returns what drawLabels needs to give their distance.
function drawErrors(context, body, { place }) {
  return body.seen.filter(onSecond).map((seen) => {
    const ends = [seen, body.predicted.find(([dt]) => dt === seen[0])].map(pointOf).map(place);
    stroke(context, ends, theme.bad, 2);
    return { box: boxAround(ends), colour: theme.bad, texts: [`${seen[3].toFixed(2)} m at ${seen[0]} s`] };
  });
}

// drawBody returns the body's bounds on the canvas.
function drawBody(context, body, { place }, isFollowed) {
  const [x, y] = place(body.position);
  const corners = body.id === EGO_ID ? [[x, y - 9], [x + 7, y + 9], [x, y + 5], [x - 7, y + 9]] : footprint(body).map(place);
  const colour = isFollowed || (body.moving && !body.hidden) ? bodyColour(body) : theme.quiet;
  stroke(context, [...corners, corners[0]], colour, isClutter(body) || body.hidden ? 0.8 : 1.5, body.hidden ? [2, 2] : []);
  context.fillStyle = colour;
  if (!isClutter(body) && !body.hidden) faintly(context, body.id === EGO_ID ? 1 : 0.35, () => context.fill());
  return boundsOf(corners);
}

function distanceToPath(point, path) {
  return Math.min(...segmentsOf(path).map(([a, b]) => {
    const along = ((point[0] - a[0]) * (b[0] - a[0]) + (point[1] - a[1]) * (b[1] - a[1])) / distance(a, b) ** 2;
    return distance(point, a.map((value, axis) => value + clamp(along || 0, 0, 1) * (b[axis] - value)));
  }));
}

// Each of the two drawings returns what a tap on it does.

function drawRoute(context, state) {
  const [first, last] = epochAround(state.index);
  const frames = indices(first, last);
  const projection = moved(wholeRoute(frames, wholeOf(context.canvas)), state);
  const at = (index) => projection.place(routePoint(index));
  stroke(context, indices(state.index, last).map(at), theme.quiet, 2);
  stroke(context, indices(first, state.index).map(at), theme.real, 2);
  for (const index of frames.filter((index) => conditionAt(index).invalid)) dot(context, at(index), 2.5, theme.bad);
  dot(context, at(state.index), 5, theme.text);
  drawScaleBar(context, projection);
  return (point) => seek(least(frames, (index) => distance(point, at(index))));
}

function drawSurroundings(context, scene, pictures, state) {
  const [ego] = scene.bodies;
  const followed = scene.bodies.find(({ id }) => id === followedId(state.followed, scene.index));
  const whole = wholeOf(context.canvas);
  const projection = moved(aroundEgo(ego, RANGES_M[state.zoom], pictures.views.length > 1 ? 0.5 : EGO_DOWN, whole, followed), state);
  const [reference] = pictures.views;
  if (state.ground === "grid" && scene.grid) drawGrid(context, scene.grid, projection);
  if (state.ground !== "grid" && pictures.index === scene.index && reference.decoded.depth) drawPixels(context, reference, projection);
  drawRings(context, ego, projection);
  const trail = indices(Math.max(epochAround(scene.index)[0], scene.index - TRAIL_FRAMES), scene.index);
  stroke(context, trail.map(routePoint).map(projection.place), theme.quiet, 1.5);

  const drawn = scene.bodies.toReversed().map((body) => {
    let box;
    faintly(context, followed && body !== followed ? 0.35 : 1, () => {
      drawPaths(context, body, projection);
      box = drawBody(context, body, projection, body === followed);
    });
    return { body, box };
  });
  const things = [...(followed ? drawErrors(context, followed, projection) : []), ...bodyLabels(drawn, followed?.id, false)];
  const marks = (followed ? [followed] : scene.bodies).flatMap((body) => [...body.predicted, ...body.seen].filter(onSecond));
  const avoid = [drawn.at(-1).box, ...marks.map((step) => boxAround([projection.place(pointOf(step))]))];
  const { offsetLeft: x, offsetTop: y, offsetWidth: width, offsetHeight: height } = byId("scene-notice");
  const labels = drawLabels(context, things.filter(({ box }) => overlap(box, whole)), avoid, [drawScaleBar(context, projection), { x, y, width, height }]);

  return (point) => {
    const apart = ({ body, box }) => {
      const shapes = [footprint(body), pathOf(body, body.predicted), pathOf(body, body.seen)];
      const pixels = holds(box, point) ? 0 : Math.min(...shapes.map((shape) => distanceToPath(point, shape.map(projection.place))));
      return pixels > REACH_PX ? Infinity : pixels + (body.moving ? 0 : REACH_PX / 2);
    };
    const hit = labels.find(({ label }) => holds(label, point)) ?? least(drawn, apart);
    follow(hit && (hit.body ?? followed).id, scene.index);
  };
}

let tapFromAbove;

function drawBirdseye(scene, pictures, state) {
  const context = sharpContext(byId("birdseye"));
  const isRoute = state.zoom === "route";
  showStandIn(byId("scene-notice"), state.index, isRoute ? state.index : scene.index, "paths");
  tapFromAbove = isRoute ? drawRoute(context, state) : drawSurroundings(context, scene, pictures, state);
  byId("paths-legend").style.visibility = isRoute ? "hidden" : "";
  byId("paths-legend").classList.toggle("without-grid", state.ground !== "grid");
}

// zoomAt magnifies the view about a point of the canvas, which stays where it is.
function zoomAt(point, factor) {
  const magnify = clamp(state.magnify * factor, LEAST_ZOOM, MOST_ZOOM);
  change({ magnify, pan: state.pan.map((value, axis) => point[axis] + ((value - point[axis]) * magnify) / state.magnify) });
}

onGestures(byId("birdseye"), {
  tap: (point) => tapFromAbove?.(point),
  drag: (to, from) => change({ pan: state.pan.map((value, axis) => value + to[axis] - from[axis]) }),
  pinch: zoomAt,
});
byId("birdseye").onwheel = (event) => {
  event.preventDefault();
  zoomAt([event.offsetX, event.offsetY], ZOOM_STEP ** clamp(-event.deltaY / 120, -1, 1));
};
for (const [id, factor] of [["zoom-in", ZOOM_STEP], ["zoom-out", 1 / ZOOM_STEP]]) {
  byId(id).onclick = () => zoomAt([byId("birdseye").clientWidth / 2, byId("birdseye").clientHeight / 2], factor);
}
