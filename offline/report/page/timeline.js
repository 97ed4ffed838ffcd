// The bar at the foot of the window: where in the drive this frame is, and what was wrong where.
"use strict";

const TRACK = { top: 18, height: 10, inset: 6 };
const SPARSE_PX = 3; // the frames with pictures are marked if they are further apart

const colourOf = ({ starting, invalid }) => (invalid ? theme.bad : starting ? theme.quiet : theme.predicted);
const faultNames = ({ starting, invalid, faults }) => faults.join(", ") || (invalid ? "invalid" : starting ? "starting" : "");

// nameStretches writes the faults above as many stretches as there is room for: the invalid ones first, and of those the longest.
function nameStretches(context, xOf) {
  const taken = [];
  const named = stretches.filter(({ faults, invalid }) => invalid || faults.length > 0);
  for (const stretch of named.sort((a, b) => b.invalid - a.invalid || b.last - b.first - (a.last - a.first))) {
    const room = context.canvas.clientWidth;
    const text = [faultNames(stretch), stretch.faults[0]].find((names) => context.measureText(names).width < room / 2) ?? stretch.faults[0];
    const width = context.measureText(text).width + 8;
    const box = { x: clamp(xOf(stretch.first - 0.5), 0, room - width), y: 0, width, height: 1 };
    if (taken.some((other) => overlap(box, other))) continue;
    taken.push(box);
    context.fillStyle = colourOf(stretch);
    context.fillText(text, box.x, TRACK.top - 6);
  }
}

const paintTimeline = lastResult((width) => {
  const canvas = byId("timeline").firstChild;
  const context = sharpContext(canvas);
  const xOf = (index) => TRACK.inset + (width - 2 * TRACK.inset) * clamp(index / Math.max(1, drive.frames - 1), 0, 1);
  const bar = (first, last, colour) => {
    context.fillStyle = colour;
    context.fillRect(xOf(first - 0.5), TRACK.top, Math.max(2, xOf(last + 0.5) - xOf(first - 0.5)), TRACK.height);
  };
  bar(0, drive.frames, theme.rule);
  for (const stretch of stretches.toSorted((a, b) => a.invalid - b.invalid)) bar(stretch.first, stretch.last, colourOf(stretch));
  nameStretches(context, xOf);
  context.fillStyle = theme.quiet;
  if (drive.stride > 1 && xOf(drive.stride) - xOf(0) > SPARSE_PX) {
    for (const index of drive.pictured) context.fillRect(xOf(index) - 0.5, TRACK.top + TRACK.height + 2, 1, 3);
  }
});

function showTimeline(state) {
  const condition = conditionAt(state.index);
  const verdict = condition.invalid ? "invalid" : condition.starting ? "starting: no motion yet" : `range ${series.range[state.index].toFixed(0)} m`;
  byId("condition").textContent = [verdict, ...condition.faults].join(" · ");
  byId("condition").style.color = faultNames(condition) ? colourOf(condition) : "";
  const absent = state.absentFrame === undefined ? "" : `no frame ${state.absentFrame}, so `;
  byId("position").textContent = `${absent}frame ${series.frame[state.index]} · ${clock(series.time[state.index])}`;
  byId("scrub").value = state.index;
  byId("play").ariaPressed = state.playing;
  paintTimeline(byId("timeline").clientWidth);
}

byId("scrub").max = drive.frames - 1;
byId("scrub").oninput = ({ target }) => seek(target.valueAsNumber);
