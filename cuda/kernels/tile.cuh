// A warp's walk through its bin's sorted list, for its own tile of pixels. Warps never wait for each other.
#pragma once
#include "bin.cuh"

// A lane's pixels are one above the other.
constexpr int pixelsEach = tileSize * tileSize / warpLanes;
constexpr int keysPerLoad = 4, queueSlots = 256;
static_assert(queueSlots >= (keysPerLoad + 1) * warpLanes, "the queue takes a load on top of less than a batch");
static_assert(tileThreads == binTiles * warpLanes, "a block draws one row of a bin's tiles");

// One warp's shared memory.
struct Stage {
  Footprint batch[warpLanes];
  uint32_t queue[queueSlots];
};

DEVICE float logAlphaAt(const Footprint& f, float dx, float dy) {
  return f.logOpacity + dx * (f.xx * dx + f.xy * dy) + f.yy * dy * dy;
}

DEVICE float alphaAt(const Footprint& f, float dx, float dy, float alphaCap) {
  float logAlpha = logAlphaAt(f, dx, dy);
  return logAlpha >= logMinAlpha ? min(exp2f(logAlpha), alphaCap) : 0;
}

// Puts alpha over a pixel, and returns the weight that it gets. Transmittance is negated once the pixel has stopped.
DEVICE float cover(float& transmittance, float alpha) {
  float weight = alpha * transmittance, after = transmittance - weight;
  bool stops = after <= minTransmittance;
  transmittance = stops ? -fabsf(transmittance) : after;
  return stops ? 0 : weight;
}

// Whether a footprint, placed relative to a tile, reaches it. Its alpha is greatest on an edge that faces its centre.
DEVICE bool reachesTile(const Footprint& f) {
  constexpr float last = tileSize - 1, roundingMargin = 0.05f;
  float dx = clamp(0.f, -f.u, last - f.u), dy = clamp(0.f, -f.v, last - f.v);
  float alongSide = logAlphaAt(f, dx, clamp(-0.5f * f.xy * dx / f.yy, -f.v, last - f.v));
  float alongTop = logAlphaAt(f, clamp(-0.5f * f.xy * dy / f.xx, -f.u, last - f.u), dy);
  return max(alongSide, alongTop) >= logMinAlpha - roundingMargin;
}

struct Tile {
  const Frame& frame;
  uint32_t bin, mask, picture, left, top;

  METHOD explicit Tile(const Frame& frame) : frame(frame) {
    bin = blockIdx.x / binTiles;
    uint32_t row = blockIdx.x % binTiles, binRow = bin / frame.binColumns;
    mask = tileMask(1u << warp(), 1u << row);
    picture = binRow / frame.binRows;
    left = (bin % frame.binColumns * binTiles + warp()) * tileSize;
    top = (binRow % frame.binRows * binTiles + row) * tileSize;
  }

  // Where this lane's pixel n is in the tile.
  METHOD uint32_t x() const { return lane() % tileSize; }
  METHOD uint32_t y(int n) const { return lane() / tileSize * pixelsEach + n; }
  METHOD bool inImage(int n) const { return left + x() < frame.width && top + y(n) < frame.height; }

  // Returns the cell of one plane of images for this lane's pixel n.
  METHOD float& cell(float* images, int plane, int n) const {
    return images[(uint64_t(picture * imagePlanes + plane) * frame.height + top + y(n)) * frame.stride + left + x()];
  }

  // Calls visit, in all lanes together, with each footprint that reaches the tile: nearest first, placed
  // relative to the tile, and for as long as some pixel has transmittance.
  template <class Visit> METHOD void walk(Stage& stage, const float (&transmittance)[pixelsEach], Visit visit) const {
    const uint64_t* keys = frame.keys + frame.bins[bin].first;
    uint32_t count = frame.bins[bin].keys, read = 0, head = 0, tail = 0;
    static_assert(pixelsEach == 2, "the loop looks at two pixels");
    while (__any_sync(allLanes, max(transmittance[0], transmittance[1]) > 0)) {
      // Most keys are for other tiles. Queue a whole batch, so that its footprints load together.
      for (; tail - head < warpLanes && read < count; read += keysPerLoad * warpLanes) {
        uint64_t loaded[keysPerLoad];
#pragma unroll
        for (int i = 0; i < keysPerLoad; i++) {
          uint32_t at = read + i * warpLanes + lane();
          loaded[i] = at < count ? keys[at] : 0;
        }
#pragma unroll
        for (int i = 0; i < keysPerLoad; i++) {
          bool wanted = (loaded[i] & mask) == mask;
          uint32_t lanes = __ballot_sync(allLanes, wanted);
          if (wanted) stage.queue[(tail + __popc(lanes & lanesBelow())) % queueSlots] = slotOfKey(loaded[i]);
          tail += __popc(lanes);
        }
      }
      if (head == tail) return;
      __syncwarp();  // the queue is written, and the last batch has been read

      Footprint f;
      bool reaches = lane() < tail - head;
      if (reaches) {
        f = frame.footprints[stage.queue[(head + lane()) % queueSlots]];
        f.u -= left;
        f.v -= top;
        reaches = reachesTile(f);
      }
      head = min(head + warpLanes, tail);
      uint32_t lanes = __ballot_sync(allLanes, reaches);
      if (reaches) stage.batch[__popc(lanes & lanesBelow())] = f;
      __syncwarp();  // the batch is written, and the queue has been read

#pragma unroll 2
      for (int n = 0; n < __popc(lanes); n++) visit(stage.batch[n]);
    }
  }
};
