# The targets for cuda/, included by the Makefile at the root.

# A later nvcc's PTX would not load on the 12.2 driver of JetPack 6.0. This one's assembles for every GPU from Turing on.
NVCC_HOME := $(TOOLS)/nvcc@12.2
NVCC      := $(NVCC_HOME)/bin/nvcc
KERNELS   := cuda/kernels
PTX_CACHE := .cache/ptx
BUNDLE    := build/gpu-check

.PHONY: ptx ptx-check gpu-bundle gpu-check $(PTX_CACHE)/kernels.ptx

ptx: $(PTX_CACHE)/kernels.ptx
	cp $< $(KERNELS)/kernels.ptx

ptx-check: $(PTX_CACHE)/kernels.ptx
	@cmp $< $(KERNELS)/kernels.ptx || { echo 'kernels.ptx is stale: run `make ptx`'; false; }
	for arch in sm_75 sm_87 sm_90; do \
		$(NVCC_HOME)/bin/ptxas -arch=$$arch --warn-on-local-memory-usage --warn-on-spills --warning-as-error $< -o $(PTX_CACHE)/$$arch.cubin || exit; \
	done
	g++ -std=c++17 -fsyntax-only -include $(NVCC_HOME)/targets/*/include/cuda.h cuda/cudatest/standin/driver.cpp

# The first line lets a test without nvcc tell whether the PTX is that of these sources.
$(PTX_CACHE)/kernels.ptx: | $(NVCC)
	go generate ./cuda/internal/abi
	mkdir -p $(@D)
	$(NVCC) -ptx -arch=compute_75 -std=c++17 -O3 --use_fast_math -Werror all-warnings $(KERNELS)/kernels.cu -o $@.body
	{ echo "// Sources: $$(cat $(sort $(wildcard $(KERNELS)/*.cu $(KERNELS)/*.cuh $(KERNELS)/*.h)) | sha256sum | cut -c-64)"; cat $@.body; } > $@

$(NVCC):
	micromamba create --yes --quiet --prefix $(NVCC_HOME) --override-channels --channel conda-forge \
		cuda-nvcc-impl=12.2.140 cuda-cudart-dev=12.2.140 cuda-cccl=12.2.140

gpu-check: gpu-bundle
	$(BUNDLE)/check.py

# All that check.py needs, for a machine with no Go and no network. DRIVE names a recording to take 60 frames from.
gpu-bundle: export CGO_ENABLED := 0
gpu-bundle: $(VENV)/installed
	rm -rf $(BUNDLE)
	mkdir -p $(BUNDLE)
	go build -ldflags=-s -o $(BUNDLE) ./cmd/gswam ./cuda/check/measure
	go test -ldflags=-s -c -o $(BUNDLE) ./cuda ./core/raster
	cp cuda/check/*.py $(BUNDLE)
	$(VENV)/bin/pip download --quiet --disable-pip-version-check --no-deps --dest $(BUNDLE)/wheels --requirement cuda/check/requirements.txt
	$(if $(DRIVE),GOARCH= go run ./cmd/gswam convert '$(DRIVE)' $(BUNDLE)/drive.mcap --frames 0:60)
	tar -czf $(BUNDLE).tar.gz -C $(dir $(BUNDLE)) $(notdir $(BUNDLE))
