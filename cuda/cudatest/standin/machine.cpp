#include "machine.h"

#include <setjmp.h>
#include <ucontext.h>

#include <algorithm>

namespace standin {

std::string fault;

namespace {

enum State { ready, atWarp, atBlock, done };

struct Fiber {
  jmp_buf resume;
  bool started;
  State state;
  int line;
  bool ordersMemory;
  uint64_t value;
  alignas(64) char stack[64 << 10];
};

Fiber fibers[mostThreads];
jmp_buf scheduler;
uint64_t warpValues[warpSize];
const Kernel* running;
const void* runningArgument;
unsigned block;
using watch::thread;

void setFault(const std::string& what) {
  if (fault.empty()) fault = what + ", in block " + std::to_string(block) + ", thread " + std::to_string(thread);
}

// swapcontext would make a system call at every switch, so it only starts the fibers.
void pause(State state, int line) {
  Fiber& f = fibers[thread];
  f.state = state;
  f.line = line;
  if (!_setjmp(f.resume)) _longjmp(scheduler, 1);
}

void fiberMain() {
  for (;;) {
    running->run(runningArgument);
    pause(done, 0);
  }
}

void resume(unsigned next) {
  thread = next;
  if (_setjmp(scheduler)) return;
  Fiber& f = fibers[thread];
  if (f.started) _longjmp(f.resume, 1);
  f.started = true;
  static ucontext_t context;
  getcontext(&context);
  context.uc_stack = {f.stack, 0, sizeof f.stack};
  makecontext(&context, fiberMain, 0);
  setcontext(&context);
}

bool together(const Fiber* first, unsigned count) {
  bool same = std::all_of(first, first + count, [&](const Fiber& f) { return f.state == first->state && f.line == first->line; });
  if (!same) setFault("not all threads came to the barrier or warp operation at line " + std::to_string(std::max(first->line, first[count - 1].line)));
  return same;
}

// Runs a warp as far as it can go without the others.
void runWarp(unsigned warp, bool backwards) {
  Fiber* lanes = fibers + warp * warpSize;
  while (fault.empty()) {
    for (unsigned n = 0; n < warpSize && fault.empty(); n++) resume(warp * warpSize + (backwards ? warpSize - 1 - n : n));
    if (!together(lanes, warpSize) || lanes->state != atWarp) return;
    for (unsigned n = 0; n < warpSize; n++) warpValues[n] = lanes[n].value;
    if (lanes->ordersMemory) watch::orderWarp(warp);
  }
}

void runBlock(unsigned threads, bool backwards) {
  unsigned warps = threads / warpSize;
  watch::beginBlock();
  do {
    for (unsigned n = 0; n < warps; n++) runWarp(backwards ? warps - 1 - n : n, backwards);
    watch::orderBlock();
  } while (fault.empty() && together(fibers, threads) && fibers->state == atBlock);
}

}  // namespace

void stop(const char* what) {
  setFault(what);
  _longjmp(scheduler, 1);
}

void runGrid(const Kernel& kernel, const void* argument, unsigned blocks, unsigned threads, bool backwards) {
  running = &kernel;
  runningArgument = argument;
  watch::beginGrid();
  for (unsigned n = 0; n < blocks && fault.empty(); n++) {
    block = backwards ? blocks - 1 - n : n;
    runBlock(threads, backwards);
  }
  if (fault.empty()) return;
  for (Fiber& f : fibers) f.started = false;  // they stopped in mid-kernel
}

Index threadIndex() { return {thread}; }
Index blockIndex() { return {block}; }

const uint64_t* meetWarp(unsigned mask, uint64_t value, int line, bool ordersMemory) {
  if (mask != ~0u) stop("a warp operation leaves lanes out");
  fibers[thread].value = value;
  fibers[thread].ordersMemory = ordersMemory;
  pause(atWarp, line);
  return warpValues;
}

void meetBlock(int line) { pause(atBlock, line); }

}  // namespace standin
