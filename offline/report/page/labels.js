// Names on a canvas: each whole, within the canvas, and clear of the others.
"use strict";

const LABEL_HEIGHT = 16;
const LABEL_PADDING = 4;
const MOST_LABELLED_SHARE = 0.15; // of the canvas; past it, the names are shortened
const SMALL_SHARE = 0.04;
const MOST_UNCOVERED = 50; // the search for a place takes the cube of this

// freePlace returns the box of the given width that is nearest to a thing and on no other box, or undefined.
function freePlace(canvas, thing, width, taken) {
  const [right, bottom] = [canvas.clientWidth - width, canvas.clientHeight - LABEL_HEIGHT];
  const wished = [clamp(thing.x, 0, right), clamp(thing.y - LABEL_HEIGHT - 1, 0, bottom)];
  // The nearest free place is the wished one, or touches the canvas's edge or another box.
  const xs = [wished[0], 0, right, ...taken.flatMap((box) => [box.x - width - 1, box.x + box.width + 1])].filter((x) => x >= 0 && x <= right);
  const ys = [wished[1], 0, bottom, ...taken.flatMap((box) => [box.y - LABEL_HEIGHT - 1, box.y + box.height + 1])].filter((y) => y >= 0 && y <= bottom);
  let [best, nearest] = [undefined, Infinity];
  for (const y of ys) {
    for (const x of xs) {
      const [box, apart] = [{ x, y, width, height: LABEL_HEIGHT }, Math.hypot(x - wished[0], y - wished[1])];
      if (apart < nearest && !taken.some((other) => overlap(box, other))) [best, nearest] = [box, apart];
    }
  }
  return best;
}

// drawLabels names things, the most important first, and returns them with their labels' boxes.
// Each has a box, a colour, and texts from the longest to the shortest. No label covers a reserved box,
// nor, while there is room, a small thing or a box to avoid.
function drawLabels(context, things, avoid = [], reserved = []) {
  const { canvas } = context;
  const textOf = (thing, brevity) => thing.texts[Math.min(brevity, thing.texts.length - 1)];
  const widthOf = (text) => Math.ceil(context.measureText(text).width) + 2 * LABEL_PADDING;
  const area = (brevity) => things.reduce((sum, thing) => sum + widthOf(textOf(thing, brevity)) * LABEL_HEIGHT, 0);
  const brevity = [0, 1].find((level) => area(level) <= MOST_LABELLED_SHARE * canvas.clientWidth * canvas.clientHeight) ?? 2;

  const whole = wholeOf(canvas);
  const small = (box) => overlap(box, whole) && box.width * box.height < SMALL_SHARE * whole.width * whole.height;
  const uncovered = [...things.map(({ box }) => box), ...avoid].filter(small).slice(0, MOST_UNCOVERED);
  const [taken, placed] = [[...reserved], []];
  for (const thing of things) {
    const text = textOf(thing, brevity);
    const label = freePlace(canvas, thing.box, widthOf(text), [...taken, ...uncovered]) ?? freePlace(canvas, thing.box, widthOf(text), taken);
    if (!label) continue;
    taken.push(label);
    placed.push({ ...thing, text, label });
  }
  for (const { box, label, colour } of placed) {
    const from = [label.x + label.width / 2, label.y + label.height / 2];
    stroke(context, [from, [clamp(from[0], box.x, box.x + box.width), clamp(from[1], box.y, box.y + box.height)]], colour);
  }
  for (const { text, label, colour } of placed) {
    context.fillStyle = colour;
    context.fillRect(label.x, label.y, label.width, label.height);
    context.fillStyle = theme.page;
    context.fillText(text, label.x + LABEL_PADDING, label.y + 12);
  }
  return placed;
}

// bodyLabels returns what drawLabels needs to name the followed body, in full, and those that move.
function bodyLabels(drawn, followed, withSpeed) {
  const named = drawn.filter(({ body }) => body.id === followed || (body.moving && !body.hidden && body.id !== EGO_ID));
  return named.sort((a, b) => (b.body.id === followed) - (a.body.id === followed)).map(({ body, box }) => {
    const full = withSpeed ? `${nameOf(body)} · ${body.speed.toFixed(1)} m/s` : nameOf(body);
    return { body, box, colour: bodyColour(body), texts: body.id === followed ? [full, nameOf(body)] : [full, nameOf(body), String(body.id)] };
  });
}
