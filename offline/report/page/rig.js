// A surround rig's cameras, each on the side of the view from above that it looks to. A click enlarges one.
"use strict";

// A side holds the cameras that look up to so many degrees from straight ahead.
const SIDES = [[20, "front"], [75, "front-"], [160, "rear-"], [180, "rear"]];

const thumbnails = new Map(); // by the camera's name

// bearingOf returns the degrees by which a view looks to the left of the reference camera's.
function bearingOf({ pose }, reference) {
  const turn = Math.atan2(pose[6], pose[2]) - Math.atan2(reference.pose[6], reference.pose[2]);
  return (Math.atan2(Math.sin(turn), Math.cos(turn)) * 180) / Math.PI;
}

function addThumbnail(view, bearing) {
  const [, side] = SIDES.find(([most]) => Math.abs(bearing) <= most);
  const area = side.endsWith("-") ? side + (bearing > 0 ? "left" : "right") : side;
  if (!byId(area)) byId("rig").append(element("div", { id: area, className: "side", style: `grid-area: ${area}` }));
  const name = element("span", {}, view.name || drive.reference);
  const onclick = () => change({ sensor: view.name }).then(showFrame);
  const button = element("button", { style: `order: ${Math.round(Math.abs(bearing))}`, onclick }, element("canvas"), name);
  byId(area).append(button);
  byId("frame").className = "surround";
  thumbnails.set(view.name, button);
}

function drawRig(pictures, state) {
  if (pictures.views.length === 1 && thumbnails.size === 0) return;
  // A camera's pose is known once it has given an image.
  for (const view of pictures.views.filter(({ name, decoded }) => decoded.real && !thumbnails.has(name))) {
    addThumbnail(view, bearingOf(view, pictures.views[0]));
  }
  for (const [name, button] of thumbnails) {
    const view = pictures.views.find((other) => other.name === name) ?? { decoded: {} };
    paintView(button.firstChild, view, pictures, state);
    button.ariaPressed = name === state.sensor;
    button.classList.toggle("blind", !view.decoded.real);
    button.classList.toggle("standing-in", pictures.index !== state.index);
  }
}
