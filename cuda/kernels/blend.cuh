// The last step of a draw: footprints are blended front to back.
#pragma once
#include "tile.cuh"

KERNEL(tileThreads) blend(const Frame frame) {
  __shared__ Stage stages[binTiles];
  if (!fits(frame)) return;
  const Tile tile(frame);
  float transmittance[pixelsEach], depthM[pixelsEach] = {};
  Vec colour[pixelsEach] = {};
  uint32_t strongest[pixelsEach] = {};  // the greatest weight so far, its lowest bits replaced by its owner
#pragma unroll
  for (int n = 0; n < pixelsEach; n++) transmittance[n] = tile.inImage(n) ? 1 : -1;

  tile.walk(stages[warp()], transmittance, [&](const Footprint f) {
#pragma unroll
    for (int n = 0; n < pixelsEach; n++) {
      float weight = cover(transmittance[n], alphaAt(f, tile.x() - f.u, tile.y(n) - f.v, frame.alphaCap));
      if (weight > 0) {
        colour[n] = colour[n] + weight * Vec{f.r, f.g, f.b};
        depthM[n] += weight * f.depthM;
        strongest[n] = max(strongest[n], (__float_as_uint(weight) & ~maxOwner) | f.owner);
      }
    }
  });

#pragma unroll
  for (int n = 0; n < pixelsEach; n++) {
    if (!tile.inImage(n)) continue;
    tile.cell(frame.images, planeRed, n) = colour[n].x;
    tile.cell(frame.images, planeGreen, n) = colour[n].y;
    tile.cell(frame.images, planeBlue, n) = colour[n].z;
    tile.cell(frame.images, planeDepth, n) = depthM[n];
    tile.cell(frame.images, planeAlpha, n) = 1 - fabsf(transmittance[n]);
    reinterpret_cast<uint32_t&>(tile.cell(frame.images, planeOwner, n)) = strongest[n] & maxOwner;
  }
}
