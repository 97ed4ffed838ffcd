# Builds the stand-in driver as $(OUT)/libcuda.so.1.
CXXFLAGS := -std=c++17 -O2 -fPIC -Wall -Wextra -Werror -Wno-unknown-pragmas -U_FORTIFY_SOURCE -fcf-protection=none -fno-strict-aliasing

# The kernels come last, so that the watch is set up before their table is.
$(OUT)/libcuda.so.1: $(OUT)/machine.o $(OUT)/watch.o $(OUT)/driver.o $(OUT)/kernels.o
	g++ -shared -Wl,-soname,libcuda.so.1,-Bsymbolic,--no-undefined $^ -o $@

# watch.cpp supplies the hooks that the sanitizer's instrumentation calls.
$(OUT)/kernels.o: CXXFLAGS += -fsanitize=thread --param=tsan-instrument-func-entry-exit=0 -ffp-contract=off

$(OUT)/%.o: %.cpp
	g++ $(CXXFLAGS) -c $< -o $@
