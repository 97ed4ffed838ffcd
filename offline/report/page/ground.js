// What lies under the paths in the view from above: the occupancy grid, or the frame's own pixels.
"use strict";

const GOLDEN_RATIO = 1.618034;
const OVERHEAD_M = 1; // what is this far above the camera would hide the road
const OCCUPIED_FROM = 50; // a cell's value is a percentage, or -1 if it is unknown

const gridImage = lastResult(({ width, height, runs }) => {
  const [free, occupied] = [theme.free, theme.occupied].map(wordOf);
  const coloured = runs.map((value, i) => (i % 2 === 1 ? value : value < 0 ? 0 : value < OCCUPIED_FROM ? free : occupied));
  return raster(width, height, (out) => expandRuns(coloured, out));
});

function drawGrid(context, grid, { place }) {
  const [x, y] = grid.origin;
  const [cos, sin] = [grid.cell * Math.cos(grid.yaw), grid.cell * Math.sin(grid.yaw)];
  const [corner, nextColumn, nextRow] = [[x, y], [x + cos, y + sin], [x - sin, y + cos]].map(place);
  context.save();
  context.transform(nextColumn[0] - corner[0], nextColumn[1] - corner[1], nextRow[0] - corner[0], nextRow[1] - corner[1], ...corner);
  context.imageSmoothingEnabled = false;
  context.drawImage(gridImage(grid), 0, 0);
  context.restore();
}

// drawPixels scatters a view's pixels where their depth puts them.
function drawPixels(context, view, { place, scale }) {
  const { width, height } = view.decoded.depth;
  const [levels, colours] = [view.decoded.depth, view.decoded.real].map((image) => pixels(image, width, height));
  const [fx, fy, cx, cy] = view.pinhole.map((value) => (value * width) / view.width);
  const [m, source] = [view.pose, new Uint32Array(colours.buffer)];
  const { clientWidth, clientHeight } = context.canvas;
  const ground = raster(clientWidth, clientHeight, (out) => {
    for (let v = height - 1; v >= 0; v--) {
      for (let u = 1; u < width - 1; u++) {
        const i = v * width + u;
        const dither = ((i * GOLDEN_RATIO) % 1) - 0.5; // without it, each level would show as a band
        const z = depthOfLevel(levels[4 * i] + dither);
        const [x, y] = [((u - cx) / fx) * z, ((v - cy) / fy) * z];
        const onDepthEdge = Math.abs(levels[4 * i - 4] - levels[4 * i + 4]) > 3;
        if (onDepthEdge || z > FARTHEST_M || m[8] * x + m[9] * y + m[10] * z > OVERHEAD_M) continue;
        const [px, py] = place([m[0] * x + m[1] * y + m[2] * z + m[3], m[4] * x + m[5] * y + m[6] * z + m[7]]).map(Math.round);
        const reach = Math.min(3, Math.ceil((scale * z * z) / 2000)); // far rows of pixels lie further apart
        if (px < 0 || px >= clientWidth - 1) continue;
        for (let row = Math.max(0, py - reach); row <= Math.min(clientHeight - 1, py); row++) {
          out[row * clientWidth + px] = out[row * clientWidth + px + 1] = source[i];
        }
      }
    }
  });
  faintly(context, 0.35, () => cover(context, ground));
}
