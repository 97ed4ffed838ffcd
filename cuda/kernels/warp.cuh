// Small tools that all kernels share.
#pragma once
#include "layout.h"

#define KERNEL(threads) extern "C" __global__ void __launch_bounds__(threads)
#define DEVICE static __device__ __forceinline__
#define METHOD __device__ __forceinline__

constexpr uint32_t allLanes = 0xffffffff;

DEVICE uint32_t lane() { return threadIdx.x % warpLanes; }
DEVICE uint32_t warp() { return threadIdx.x / warpLanes; }
DEVICE uint32_t lanesBelow() { return (1u << lane()) - 1; }

template <class T> DEVICE T clamp(T x, T low, T high) { return min(max(x, low), high); }

template <class T> DEVICE T warpSum(T value) {
#pragma unroll
  for (int bit = warpLanes / 2; bit > 0; bit /= 2) value += __shfl_xor_sync(allLanes, value, bit);
  return value;
}

DEVICE int warpMin(int value) {
#pragma unroll
  for (int bit = warpLanes / 2; bit > 0; bit /= 2) value = min(value, __shfl_xor_sync(allLanes, value, bit));
  return value;
}

// Returns the sum over this lane and those below it.
template <class T> DEVICE T warpPrefix(T value) {
#pragma unroll
  for (uint32_t step = 1; step < warpLanes; step *= 2) {
    T below = __shfl_up_sync(allLanes, value, step);
    if (lane() >= step) value += below;
  }
  return value;
}
