// The stand-in's model of a GPU: blocks run one after another, and each thread is a fiber.
#pragma once
#include <cstddef>
#include <cstdint>
#include <string>

namespace standin {

constexpr unsigned warpSize = 32, mostThreads = 1024;

struct Kernel {
  const char* name;
  void (*run)(const void* argument);
  size_t argumentBytes;
};
// The last has no name.
extern const Kernel kernels[];

// Runs a grid, from its last block and thread to its first if backwards.
void runGrid(const Kernel& kernel, const void* argument, unsigned blocks, unsigned threads, bool backwards);

// The first thing that went wrong in a kernel, or nothing.
extern std::string fault;
// Ends the running kernel with a fault.
[[noreturn]] void stop(const char* what);

struct Index {
  unsigned x;
};
// These do not change while a thread lives.
[[gnu::const]] Index threadIndex();
[[gnu::const]] Index blockIndex();

// Waits for all lanes to come to the same line, and returns the values that they brought.
const uint64_t* meetWarp(unsigned mask, uint64_t value, int line, bool ordersMemory = false);
void meetBlock(int line);

// The watch checks every access to global and shared memory, as compute-sanitizer would.
namespace watch {
enum Kind { read, write, atomic };
void* allocate(size_t bytes);
// Returns the size of what was freed, or 0 if no allocation starts there.
size_t release(void* start);
// Reports whether the host may copy: the range lies in one allocation, and is set if it is to be read.
bool hostAccess(const void* start, size_t bytes, Kind kind);
void access(const void* start, size_t bytes, Kind kind);
void beginGrid();
void beginBlock();
void orderBlock();
void orderWarp(unsigned warp);
extern unsigned thread;
}  // namespace watch

}  // namespace standin
