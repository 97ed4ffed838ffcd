// A libcuda for tests, which runs the kernels on the CPU. It is as strict as the real one or stricter.
#include <cstring>
#include <mutex>
#include <set>

#include "machine.h"

// `make ptx-check` compiles this file after NVIDIA's cuda.h, which holds the functions below to their real signatures.
#ifndef CUDA_VERSION
enum CUresult { CUDA_SUCCESS, CUDA_ERROR_INVALID_VALUE, CUDA_ERROR_OUT_OF_MEMORY, CUDA_ERROR_NO_DEVICE = 100, CUDA_ERROR_INVALID_CONTEXT = 201,
                CUDA_ERROR_NOT_FOUND = 500, CUDA_ERROR_LAUNCH_FAILED = 719 };
using CUdevice = int;
using CUdeviceptr = unsigned long long;
using CUcontext = struct CUctx_st*;
using CUmodule = struct CUmod_st*;
using CUfunction = struct CUfunc_st*;
using CUstream = struct CUstream_st*;
#endif

using namespace standin;

namespace {

std::mutex mutex;
thread_local bool contextIsCurrent;
std::string ptx;
int64_t bytesInUse;

// What tests can change.
struct Conditions {
  int64_t freeBytes = INT64_MAX, callsUntilFault = INT64_MAX;
  bool backwards = false, noDevice = false;
  std::string skippedKernel;
  std::set<CUdeviceptr> allocated;  // Freeing what an earlier test left gives this one no more room.
} conditions;

// Makes a call that needs the context. As on a GPU, every call fails once a kernel has.
template <class Call> CUresult inContext(Call call) {
  std::lock_guard lock(mutex);
  if (!contextIsCurrent) return CUDA_ERROR_INVALID_CONTEXT;
  if (conditions.callsUntilFault-- == 0) fault = "a fault that the test asked for";
  CUresult result = fault.empty() ? call() : CUDA_SUCCESS;
  return fault.empty() ? result : CUDA_ERROR_LAUNCH_FAILED;
}

void* host(CUdeviceptr address) { return reinterpret_cast<void*>(address); }
bool readable(CUdeviceptr address, size_t bytes) { return watch::hostAccess(host(address), bytes, watch::read); }
bool writable(CUdeviceptr address, size_t bytes) { return watch::hostAccess(host(address), bytes, watch::write); }

CUresult copyIf(bool allowed, void* to, const void* from, size_t bytes) {
  if (!allowed) return CUDA_ERROR_INVALID_VALUE;
  memcpy(to, from, bytes);
  return CUDA_SUCCESS;
}

// Whether the PTX, which is what a GPU would run, has the kernel with the same size of argument, and room for the threads.
bool agreesWithPtx(const Kernel& kernel, unsigned threads) {
  std::string name = kernel.name;
  return name == "faulty" || ptx.find(name + "_param_0[" + std::to_string(kernel.argumentBytes) + "]\n)\n.maxntid " + std::to_string(threads) + ",") != ptx.npos;
}

}  // namespace

extern "C" {

void standInSet(int64_t freeBytes, int64_t callsUntilFault, bool backwards, bool noDevice, const char* skippedKernel) {
  std::lock_guard lock(mutex);
  conditions = {freeBytes ? freeBytes : INT64_MAX, callsUntilFault ? callsUntilFault - 1 : INT64_MAX, backwards, noDevice, skippedKernel, {}};
  fault.clear();
}
int64_t standInBytesInUse() {
  std::lock_guard lock(mutex);
  return bytesInUse;
}

CUresult cuInit(unsigned) { return conditions.noDevice ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS; }
CUresult cuGetErrorString(CUresult error, const char** text) {
  *text = error == CUDA_ERROR_LAUNCH_FAILED ? fault.c_str() : "a call that the stand-in refuses";
  return CUDA_SUCCESS;
}
CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  *device = ordinal;
  return CUDA_SUCCESS;
}
CUresult cuDeviceGetName(char* name, int size, CUdevice) {
  strncpy(name, "stand-in on the CPU", size);
  return CUDA_SUCCESS;
}
CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice) {
  *context = reinterpret_cast<CUcontext>(&mutex);
  return CUDA_SUCCESS;
}
CUresult cuCtxSetCurrent(CUcontext context) {
  contextIsCurrent = context == reinterpret_cast<CUcontext>(&mutex);
  return CUDA_SUCCESS;
}
CUresult cuCtxSynchronize() {
  return inContext([] { return CUDA_SUCCESS; });
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return inContext([&] {
    ptx = static_cast<const char*>(image);
    *module = reinterpret_cast<CUmodule>(&ptx);
    return CUDA_SUCCESS;
  });
}
CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return inContext([&] {
    const Kernel* kernel = kernels;
    while (kernel->name && strcmp(kernel->name, name) != 0) kernel++;
    *function = reinterpret_cast<CUfunction>(const_cast<Kernel*>(kernel));
    return kernel->name && module == reinterpret_cast<CUmodule>(&ptx) ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
  });
}
CUresult cuLaunchKernel(CUfunction function, unsigned gridX, unsigned gridY, unsigned gridZ, unsigned blockX, unsigned blockY,
                        unsigned blockZ, unsigned sharedBytes, CUstream stream, void** arguments, void** extra) {
  return inContext([&] {
    const Kernel& kernel = *reinterpret_cast<const Kernel*>(function);
    bool plain = gridY == 1 && gridZ == 1 && blockY == 1 && blockZ == 1 && !sharedBytes && !stream && !extra;
    if (!plain || gridX == 0 || gridX > INT32_MAX || !agreesWithPtx(kernel, blockX)) return CUDA_ERROR_INVALID_VALUE;
    if (conditions.skippedKernel != kernel.name) runGrid(kernel, arguments[0], gridX, blockX, conditions.backwards);
    return CUDA_SUCCESS;
  });
}

CUresult cuMemAlloc_v2(CUdeviceptr* address, size_t bytes) {
  return inContext([&] {
    if (bytes == 0) return CUDA_ERROR_INVALID_VALUE;
    if (int64_t(bytes) > conditions.freeBytes) return CUDA_ERROR_OUT_OF_MEMORY;
    bytesInUse += bytes;
    *address = reinterpret_cast<CUdeviceptr>(watch::allocate(bytes));
    conditions.freeBytes -= bytes;
    conditions.allocated.insert(*address);
    return CUDA_SUCCESS;
  });
}
CUresult cuMemFree_v2(CUdeviceptr address) {
  return inContext([&] {
    size_t bytes = watch::release(host(address));
    if (bytes == 0) fault = "memory was freed twice";
    bytesInUse -= bytes;
    conditions.freeBytes += conditions.allocated.erase(address) * bytes;
    return CUDA_SUCCESS;
  });
}
CUresult cuMemsetD8_v2(CUdeviceptr address, unsigned char value, size_t bytes) {
  return inContext([&] {
    if (!writable(address, bytes)) return CUDA_ERROR_INVALID_VALUE;
    memset(host(address), value, bytes);
    return CUDA_SUCCESS;
  });
}
CUresult cuMemcpyHtoD_v2(CUdeviceptr to, const void* from, size_t bytes) {
  return inContext([&] { return copyIf(writable(to, bytes), host(to), from, bytes); });
}
CUresult cuMemcpyDtoH_v2(void* to, CUdeviceptr from, size_t bytes) {
  return inContext([&] { return copyIf(readable(from, bytes), to, host(from), bytes); });
}
CUresult cuMemcpyDtoD_v2(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  return inContext([&] { return copyIf(readable(from, bytes) && writable(to, bytes), host(to), host(from), bytes); });
}
}
