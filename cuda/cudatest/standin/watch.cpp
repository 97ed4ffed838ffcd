// Finds races, reads of unset memory, and accesses that are misaligned or out of bounds.
//
// The kernels are compiled with -fsanitize=thread, but linked with the hooks at the end of this file. Two accesses
// to a word race unless a launch, __syncthreads or __syncwarp lies between them, both read, or both are atomic.
// That is CUDA's rule, and it does not depend on the order in which the fibers happened to run.
#include <cstdlib>
#include <cstring>
#include <map>
#include <vector>

#include "machine.h"

extern char __start_standin_shared[], __stop_standin_shared[];

namespace standin::watch {

unsigned thread;

namespace {

constexpr size_t wordBytes = 4, guardBytes = 1 << 16, nullBytes = 1 << 22;
constexpr uint16_t several = 0xffff;

// Who has used a word in one way since it was last ordered. Time zero is never.
struct Use {
  uint32_t time;
  uint16_t warp, thread;
};

struct Word {
  Use uses[3];  // by Kind
};

struct Region {
  size_t bytes;
  std::vector<Word> words;
};

std::map<const char*, Region> allocations;
std::vector<Word> sharedWords((__stop_standin_shared - __start_standin_shared) / wordBytes);
uint32_t now = 1, gridStart, blockStart, blockOrdered, warpOrdered[mostThreads / warpSize];

// Whether a use is over for this thread. Those before horizon are, whoever made them.
bool ordered(Use use, uint32_t horizon) {
  if (use.time < horizon) return true;
  if (use.time < blockStart) return false;
  return use.time < blockOrdered || (use.warp == thread / warpSize && (use.thread == thread || use.time < warpOrdered[use.warp]));
}

void check(Word& word, Kind kind, bool shared) {
  uint32_t horizon = shared ? blockStart : gridStart, setSince = shared ? blockStart : 1;
  if (kind != write && word.uses[write].time < setSince) stop("a read of memory that was never set");
  for (Kind other : {read, write, atomic}) {
    if ((kind == write || other != kind) && !ordered(word.uses[other], horizon)) stop(shared ? "a race in shared memory" : "a race in global memory");
  }
  Use& use = word.uses[kind];
  uint16_t warp = thread / warpSize;
  if (ordered(use, horizon)) {
    use = {now, warp, uint16_t(thread)};
  } else if (use.time >= blockStart) {
    use = {now, use.warp == warp ? warp : several, several};
  }
}

// Returns the first of the words that hold a range, or nothing; near says whether it lies in or beside an allocation.
Word* wordsOf(const char* start, size_t bytes, bool& near) {
  auto found = allocations.upper_bound(start + guardBytes);
  near = found != allocations.begin() && (--found, start < found->first + found->second.bytes + guardBytes);
  if (!near || start < found->first || start + bytes > found->first + found->second.bytes) return nullptr;
  return &found->second.words[(start - found->first) / wordBytes];
}

size_t wordCount(size_t bytes) { return (bytes + wordBytes - 1) / wordBytes; }

}  // namespace

void* allocate(size_t bytes) {
  char* start = static_cast<char*>(aligned_alloc(256, (bytes + 2 * guardBytes + 255) / 256 * 256)) + guardBytes;
  memset(start, 0xff, bytes);
  allocations[start] = {bytes, std::vector<Word>(wordCount(bytes))};
  return start;
}

size_t release(void* start) {
  auto node = allocations.extract(static_cast<char*>(start));
  if (!node) return 0;
  free(static_cast<char*>(start) - guardBytes);
  return node.mapped().bytes;
}

bool hostAccess(const void* start, size_t bytes, Kind kind) {
  bool near;
  Word* words = wordsOf(static_cast<const char*>(start), bytes, near);
  for (size_t n = 0; words && n < wordCount(bytes); n++) {
    if (kind == write) words[n].uses[write].time = 1;
    if (words[n].uses[write].time == 0) return false;
  }
  return words;
}

void access(const void* address, size_t bytes, Kind kind) {
  const char* start = static_cast<const char*>(address);
  // The fibers' own variables are on the stack that this runs on.
  if (size_t(start - static_cast<char*>(__builtin_frame_address(0))) < guardBytes) return;
  bool shared = start >= __start_standin_shared && start < __stop_standin_shared, near = false;
  Word* words = shared ? &sharedWords[(start - __start_standin_shared) / wordBytes] : wordsOf(start, bytes, near);
  if ((near && !words) || reinterpret_cast<uintptr_t>(start) < nullBytes) stop("an access out of bounds");
  for (size_t n = 0; words && n < wordCount(bytes); n++) check(words[n], kind, shared);
}

void beginGrid() { gridStart = ++now; }
void beginBlock() { blockStart = blockOrdered = ++now; }
void orderBlock() { blockOrdered = ++now; }
void orderWarp(unsigned warp) { warpOrdered[warp] = ++now; }

}  // namespace standin::watch

using namespace standin;

// The compiler calls these only where a type promises their alignment, on which a GPU insists.
#define HOOK(kind, bytes)                                                                 \
  extern "C" void __tsan_##kind##bytes(void* address) {                                   \
    if (reinterpret_cast<uintptr_t>(address) % (bytes < 8 ? bytes : 8)) stop("a misaligned access"); \
    watch::access(address, bytes, watch::kind);                                           \
  }
#define HOOKS(kind) \
  HOOK(kind, 1) HOOK(kind, 2) HOOK(kind, 4) HOOK(kind, 8) HOOK(kind, 16) \
  extern "C" void __tsan_##kind##_range(void* address, size_t bytes) { watch::access(address, bytes, watch::kind); }
HOOKS(read)
HOOKS(write)
extern "C" void __tsan_init() {}
