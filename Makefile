# Tools are pinned, built once, and shared by every checkout.
TOOLS     ?= $(HOME)/.cache/gswam
GOLANGCI  := $(TOOLS)/golangci-lint@v2.12.2/golangci-lint
GOTESTSUM := $(TOOLS)/gotestsum@v1.13.0/gotestsum
VENV      := .cache/venv
PULLED    := .cache/models

# The linter caches findings by file content, with their paths. A shared cache would replay another checkout's, even a deleted one's.
export GOLANGCI_LINT_CACHE := $(abspath .cache/golangci-lint)

# `make test PACKAGES=./offline/street` tests one package. Go's patterns pass over folders named testdata.
PACKAGES ?= ./... ./internal/testdata

PYTHON_FILES = $(shell git ls-files --cached --others --exclude-standard '*.py')
TYPED_FILES  = $(filter-out test/%,$(foreach f,$(PYTHON_FILES),$(if $(findstring /testdata/,$f),,$f)))

# The tests that compare with Python's libraries run where the shared recordings and a recent Python both are.
ifndef GSWAM_PYTHON
ifneq ($(wildcard $(or $(GSWAM_SHARED),../shared)),)
ifeq ($(shell python3 -c 'import ensurepip, sys; print(sys.version_info >= (3, 11))' 2>/dev/null),True)
export GSWAM_PYTHON := $(abspath $(VENV))/bin/python
test test-race: $(VENV)/installed
endif
endif
endif

# The tests of the default detector have it in a folder of their own. No other test may meet the user's models.
ifneq ($(wildcard $(or $(GSWAM_SHARED),../shared)),)
test: export GSWAM_PULLED := $(abspath $(PULLED))
test: $(PULLED)/pulled
endif
test test-race: export GSWAM_CACHE := $(abspath .cache/empty)

# OFFLINE prefixes a command, to run it with loopback as its only network where the system allows that.
ifeq ($(shell unshare -rn ip link set lo up 2>/dev/null && echo yes),yes)
OFFLINE := unshare -rn sh -c 'ip link set lo up && exec "$$@"' offline
endif

.DEFAULT_GOAL := build
.PHONY: build generate scores results test test-race fuzz test-ros test-ros-kilted bench-ros lint lint-go test-arm64 package test-package

build:
	go build ./cmd/gswam

generate:
	go generate ./...

test: $(GOTESTSUM)
	go mod download
	$(OFFLINE) $(GOTESTSUM) --format-hide-empty-pkg -- $(PACKAGES)

# Replaces the scores that the quality gate compares with.
scores:
	go test ./test/replay -count 1 -run 'QualityGate$$' -update

# Rewrites the tables of docs/results.md. `make results TABLES=drives,actors` chooses some; FRAMES=8 only prints a short trial.
TABLES ?= all
FRAMES ?= 0
results:
	go test ./test/results -count 1 -timeout 0 -v -run 'TestResults$$' -tables $(TABLES) -frames $(FRAMES)

# The second run takes a generated drive through the program, which the test builds: only GOFLAGS reaches that build.
test-race: $(GOTESTSUM)
	go mod download
	$(OFFLINE) $(GOTESTSUM) --format-hide-empty-pkg -- -race ./nodes/... ./offline/replay/...
	GOFLAGS=-race $(OFFLINE) $(GOTESTSUM) -- -run PredictionsBeatCopyingTheLastFrame ./test/replay

# `make fuzz FUZZTIME=20s PACKAGES=./calib` runs each fuzz target of one package for that long.
FUZZTIME ?= 10m
fuzz:
	set -e; for folder in $$(go list -f '{{.Dir}}' $(PACKAGES)); do \
		for target in $$(grep -hos '^func Fuzz\w*' $$folder/*_test.go | cut -c6-); do \
			go test $$folder -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 50x; \
		done; \
	done

# The packages that have kernels, on an emulated processor. The stand-in CUDA driver is built for the host, so it is left out.
KERNEL_PACKAGES = $(addprefix ./,$(dir $(shell git ls-files --cached --others --exclude-standard '*/simd_arm64.s')))
test-arm64: $(GOTESTSUM)
	GOARCH=arm64 go vet $(KERNEL_PACKAGES)
	GOARCH=arm64 $(OFFLINE) $(GOTESTSUM) --format-hide-empty-pkg -- -short -skip /CUDA -exec 'qemu-aarch64 -L /usr/aarch64-linux-gnu' $(KERNEL_PACKAGES)

package:
	rm -f dist/gswam-*.tar.gz
	packaging/archive amd64 dist
	packaging/archive arm64 dist

test-package: package $(GOTESTSUM)
	$(OFFLINE) $(GOTESTSUM) --format testname -- -count 1 -tags install -run Installed ./test/replay

# The code behind the build tag ros needs ROS's headers, so it is linted here.
test-ros: $(GOLANGCI)
	go mod download
	test/ros/run sh -c '$(GOLANGCI) run ./nodes/ros && pytest test/ros "$$@"' pytest $(ARGS)

# test-ros runs on Jazzy. These of its tests are those that depend most on the distribution.
test-ros-kilted:
	go mod download
	DISTRO=kilted test/ros/run pytest test/ros -k 'graph_parameters or burst_is_answered or best_effort or room_for_images or localhost or autoware_gets' $(ARGS)

bench-ros:
	test/ros/run python test/ros/benchmark.py $(ARGS)

lint-go: $(GOLANGCI)
	go vet $(PACKAGES)
	$(GOLANGCI) run $(PACKAGES)

lint: lint-go $(if $(PYTHON_FILES),$(VENV)/installed)
	$(if $(PYTHON_FILES),$(VENV)/bin/ruff check --cache-dir .cache/ruff $(PYTHON_FILES))
	$(if $(PYTHON_FILES),$(VENV)/bin/ruff format --cache-dir .cache/ruff --diff $(PYTHON_FILES))
	$(if $(TYPED_FILES),$(VENV)/bin/mypy $(TYPED_FILES))

$(GOLANGCI):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/$(notdir $(@D))

$(GOTESTSUM):
	GOBIN=$(@D) go install gotest.tools/$(notdir $(@D))

$(PULLED)/pulled: models/pull.go $(wildcard models/shipped/*.onnx)
	go run ./cmd/gswam models pull --models $(@D)
	touch $@

$(VENV)/installed: test/requirements.txt
	python3 -m venv --clear $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --no-compile --requirement $<
	touch $@

include cuda/cuda.mk
