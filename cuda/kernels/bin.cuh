// Lists each footprint in the bins that it reaches: count, divide the memory, then enter.
#pragma once
#include "splat.cuh"

// A key is a footprint's depth, then its slot, then the rows and the columns of the bin's tiles that it reaches.
// No two keys of a bin are equal, so the sorted list does not depend on the order in which atomics filled it.
constexpr int tileBits = 2 * binTiles, depthShift = tileBits + slotBits;
static_assert(depthShift + 31 == 64, "a positive float takes the rest of the key");

DEVICE uint32_t slotOfKey(uint64_t key) { return uint32_t(key >> tileBits) & ((1u << slotBits) - 1); }
DEVICE uint32_t tileMask(uint32_t columns, uint32_t rows) { return rows << binTiles | columns; }

// Returns a bit for each tile of the bin, along one axis, that lies in [first, end).
DEVICE uint32_t tilesWithin(int first, int end, int bin) {
  return (1u << min(end - bin * binTiles, binTiles)) - (1u << max(first - bin * binTiles, 0));
}

DEVICE uint64_t keyOf(const Reach& r, uint32_t slot, uint32_t column, uint32_t row) {
  return uint64_t(r.depthBits) << depthShift | uint64_t(slot) << tileBits |
         tileMask(tilesWithin(r.left, r.right, column), tilesWithin(r.top, r.bottom, row));
}

// Whether this launch has the memory and the merge passes for its lists. If not, the host makes more and starts over.
DEVICE bool fits(const Frame& frame) {
  return frame.totals->keys <= frame.keyCapacity && frame.totals->longest <= uint64_t(runKeys) << frame.mergePasses;
}

DEVICE uint32_t runsOf(uint32_t keys) { return (keys + runKeys - 1) / runKeys; }

// The rectangle of bins that holds a reach.
struct BinSpan {
  uint32_t left, top, columns, count;

  METHOD explicit BinSpan(const Reach& r)
      : left(r.left / binTiles), top(r.top / binTiles), columns((r.right + binTiles - 1) / binTiles - left),
        count(columns * ((r.bottom + binTiles - 1) / binTiles - top)) {}
};

// Enters a footprint in the nth bin of its span, if there is one. All lanes call this together.
// Neighbouring splats mostly share a bin, so each row of lanes that do makes one atomic.
template <bool store> DEVICE void enterBin(const Frame& frame, const Reach& reach, uint32_t slot, BinSpan span, uint32_t n) {
  constexpr uint32_t none = ~0u;
  uint32_t bin = none, column = 0, row = 0;
  if (n < span.count) {
    column = span.left + n % span.columns;
    row = span.top + n / span.columns;
    bin = reach.firstBin + row * frame.binColumns + column;
  }
  uint32_t before = __shfl_up_sync(allLanes, bin, 1);
  uint32_t leaders = __ballot_sync(allLanes, lane() == 0 || bin != before);
  uint32_t upToHere = lanesBelow() << 1 | 1, later = leaders & ~upToHere;
  uint32_t leader = 31 - __clz(leaders & upToHere), end = later ? __ffs(later) - 1 : warpLanes;
  uint32_t at = 0;
  if (bin != none && lane() == leader) at = atomicAdd(store ? &frame.bins[bin].cursor : &frame.bins[bin].keys, end - leader);
  if (store) {
    at = __shfl_sync(allLanes, at, leader) + lane() - leader;
    if (bin != none) frame.keys[at] = keyOf(reach, slot, column, row);
  }
}

// Counts or stores the keys of a warp's footprints. Both walk the same integers, so they cannot disagree.
template <bool store> DEVICE void enterBins(const Frame& frame, const Reach& reach) {
  constexpr uint32_t fewBins = 6;
  BinSpan span(reach);
  uint32_t large = __ballot_sync(allLanes, span.count > fewBins);
  if (span.count > fewBins) span.count = 0;
  for (uint32_t n = 0; __any_sync(allLanes, n < span.count); n++) enterBin<store>(frame, reach, slotOfThread(), span, n);

  // The whole warp takes each large footprint, which would otherwise hold up the other lanes.
  __syncwarp();
  for (; large; large &= large - 1) {
    uint32_t slot = slotOfThread() - lane() + __ffs(large) - 1;
    Reach shared = frame.reaches[slot];
    BinSpan wide(shared);
    for (uint32_t n = 0; n < wide.count; n += warpLanes) enterBin<store>(frame, shared, slot, wide, n + lane());
  }
}

// Returns the sum of value over the threads before this one, and sets total to that over the block.
DEVICE uint64_t blockPrefix(uint64_t value, uint64_t* warpTotals, uint64_t& total) {
  static_assert(divideThreads == warpLanes * warpLanes, "one warp sums the warps' totals");
  uint64_t upToHere = warpPrefix(value);
  if (lane() == warpLanes - 1) warpTotals[warp()] = upToHere;
  __syncthreads();
  uint64_t warps = warpPrefix(warpTotals[lane()]);
  total = __shfl_sync(allLanes, warps, warpLanes - 1);
  return __shfl_sync(allLanes, warps, warp()) - warpTotals[warp()] + upToHere - value;
}

// One block gives each bin its place among the keys, and cuts its list into runs for sorting.
KERNEL(divideThreads) divide(const Frame frame) {
  __shared__ uint64_t warpKeys[warpLanes], warpRuns[warpLanes];
  uint32_t bins = frame.pictures * frame.binColumns * frame.binRows, share = (bins + divideThreads - 1) / divideThreads;
  uint32_t first = min(threadIdx.x * share, bins), end = min(first + share, bins), longest = 0;
  uint64_t keys = 0, runs = 0, allKeys, allRuns;
  for (uint32_t n = first; n < end; n++) {
    keys += frame.bins[n].keys;
    runs += runsOf(frame.bins[n].keys);
    longest = max(longest, frame.bins[n].keys);
  }
  atomicMax(&frame.totals->longest, longest);
  keys = blockPrefix(keys, warpKeys, allKeys);
  runs = blockPrefix(runs, warpRuns, allRuns);
  if (threadIdx.x == 0) {
    frame.totals->keys = allKeys;
    frame.totals->runs = allRuns;
  }
  if (allKeys > frame.keyCapacity) return;
  for (uint32_t n = first; n < end; n++) {
    Bin& bin = frame.bins[n];
    bin.first = bin.cursor = keys;
    for (uint32_t offset = 0; offset < bin.keys; offset += runKeys) frame.runs[runs++] = {bin.first, bin.keys, offset};
    keys += bin.keys;
  }
}

KERNEL(chunkSlots) enter(const Frame frame) {
  if (!fits(frame)) return;
  Reach reach = frame.reaches[slotOfThread()];
  enterBins<true>(frame, reach);
}
