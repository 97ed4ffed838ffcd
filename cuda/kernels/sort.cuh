// Merge sort of every bin's keys. A block always has one run to make, however long the list that it belongs to.
#pragma once
#include "bin.cuh"

constexpr uint64_t noKey = ~uint64_t(0);
constexpr uint32_t keysEach = runKeys / sortThreads;
static_assert(keysEach * sortThreads == runKeys && keysEach % 2 == 1, "an odd stride spreads over the banks");

// Two sorted lists, the second right after the first.
struct Pair {
  const uint64_t* keys;
  uint32_t sizeA, sizeB;

  // Returns how many of the least count keys come from the first list.
  METHOD uint32_t split(uint32_t count) const {
    uint32_t low = count > sizeB ? count - sizeB : 0, high = min(count, sizeA);
    while (low < high) {
      uint32_t middle = (low + high) / 2;
      if (keys[middle] < keys[sizeA + count - 1 - middle]) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  // Sets merged to the keys that follow the least skipped ones.
  METHOD void merge(uint32_t skipped, uint64_t (&merged)[keysEach]) const {
    uint32_t a = split(skipped), b = sizeA + skipped - a, end = sizeA + sizeB;
    uint64_t keyA = a < sizeA ? keys[a] : noKey, keyB = b < end ? keys[b] : noKey;
#pragma unroll
    for (uint32_t i = 0; i < keysEach; i++) {
      bool fromA = keyA < keyB;
      merged[i] = fromA ? keyA : keyB;
      uint32_t next = fromA ? ++a : ++b;
      uint64_t key = next < (fromA ? sizeA : end) ? keys[next] : noKey;
      keyA = fromA ? key : keyA;
      keyB = fromA ? keyB : key;
    }
  }
};

// Returns the pair of lists, of width keys each, that starts at first among count keys.
DEVICE Pair pairAt(const uint64_t* keys, uint32_t count, uint32_t first, uint32_t width) {
  uint32_t sizeA = min(width, count - first);
  return {keys + first, sizeA, min(width, count - first - sizeA)};
}

// Replaces the shared keys with each thread's own, once no thread reads them any more.
DEVICE void publish(uint64_t* shared, const uint64_t (&own)[keysEach], uint32_t count) {
  __syncthreads();
  if (threadIdx.x * keysEach < count) {
#pragma unroll
    for (uint32_t i = 0; i < keysEach; i++) shared[threadIdx.x * keysEach + i] = own[i];
  }
  __syncthreads();
}

DEVICE void copyKeys(uint64_t* to, const uint64_t* from, uint32_t count) {
  for (uint32_t i = threadIdx.x; i < count; i += sortThreads) to[i] = from[i];
}

DEVICE uint32_t mergesOf(const Run& run) { return 32 - __clz(runsOf(run.binKeys) - 1); }

// Merges alternate between two halves of the memory, and a list starts in the one from which it will end in the first.
DEVICE uint64_t* listBefore(const Frame& frame, const Run& run, uint32_t pass) {
  return frame.keys + (mergesOf(run) - pass) % 2 * uint64_t(frame.keyCapacity) + run.binFirst;
}

KERNEL(sortThreads) sortRuns(const Frame frame) {
  __shared__ uint64_t shared[runKeys];
  if (!fits(frame) || blockIdx.x >= frame.totals->runs) return;
  Run run = frame.runs[blockIdx.x];
  uint32_t count = min(run.binKeys - run.offset, uint32_t(runKeys)), start = threadIdx.x * keysEach;
  copyKeys(shared, frame.keys + run.binFirst + run.offset, count);
  __syncthreads();

  uint64_t own[keysEach];
  if (start < count) {
#pragma unroll
    for (uint32_t i = 0; i < keysEach; i++) own[i] = start + i < count ? shared[start + i] : noKey;
#pragma unroll
    for (uint32_t round = 0; round < keysEach; round++) {
#pragma unroll
      for (uint32_t i = round % 2; i + 1 < keysEach; i += 2) {
        uint64_t a = own[i], b = own[i + 1];
        own[i] = a < b ? a : b;
        own[i + 1] = a < b ? b : a;
      }
    }
  }
  publish(shared, own, count);
  for (uint32_t threads = 1; threads * keysEach < count; threads *= 2) {
    uint32_t first = (threadIdx.x & ~(2 * threads - 1)) * keysEach;
    if (start < count) pairAt(shared, count, first, threads * keysEach).merge(start - first, own);
    publish(shared, own, count);
  }
  copyKeys(listBefore(frame, run, 0) + run.offset, shared, count);
}

// Makes one run of the merger of two lists of 2^pass runs each.
KERNEL(sortThreads) mergeRuns(const Frame frame) {
  __shared__ uint64_t shared[runKeys];
  __shared__ uint32_t splits[2];
  if (!fits(frame) || blockIdx.x >= frame.totals->runs) return;
  Run run = frame.runs[blockIdx.x];
  if (frame.pass >= mergesOf(run)) return;
  uint32_t count = min(run.binKeys - run.offset, uint32_t(runKeys)), start = threadIdx.x * keysEach;
  uint32_t width = runKeys << frame.pass, skipped = run.offset % (2 * width);
  Pair whole = pairAt(listBefore(frame, run, frame.pass), run.binKeys, run.offset - skipped, width);
  if (threadIdx.x < 2) splits[threadIdx.x] = whole.split(skipped + threadIdx.x * count);
  __syncthreads();

  Pair part{shared, splits[1] - splits[0], count - (splits[1] - splits[0])};
  copyKeys(shared, whole.keys + splits[0], part.sizeA);
  copyKeys(shared + part.sizeA, whole.keys + whole.sizeA + skipped - splits[0], part.sizeB);
  __syncthreads();
  uint64_t own[keysEach];
  if (start < count) part.merge(start, own);
  publish(shared, own, count);
  copyKeys(listBefore(frame, run, frame.pass + 1) + run.offset, shared, count);
}
