package cuda

import (
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"gswam/core/perception/stereo"
	"gswam/core/raster"
	"gswam/core/world/fit"
	"gswam/cuda/internal/driver"
)

// Choice is a node's setting for where its heavy work runs.
type Choice struct {
	Name string `mapstructure:"backend" flag:"backend" oneof:"auto cpu cuda" help:"Where stereo, drawing and fitting run. auto takes an NVIDIA GPU if it passes a check against the CPU."`
}

// DefaultChoice returns auto.
func DefaultChoice() Choice { return Choice{"auto"} }

// Open returns the backend chosen. The first time in a process that it meets a driver, it tells log what it found.
func (c Choice) Open(log *slog.Logger) (Backend, error) {
	if c.Name == "cpu" {
		return Backend{}, nil
	}
	device, err := System(log)
	if err != nil && c.Name == "cuda" {
		return Backend{}, fmt.Errorf("cannot use CUDA: %w; see 'gswam doctor', or use --backend cpu", err)
	}
	if !errors.Is(err, ErrNoGPU) {
		system.told.Do(func() {
			if err != nil {
				log.Warn("using the CPU, although there is an NVIDIA driver", "cause", err)
			} else {
				log.Info("using the GPU", "model", device.Name())
			}
		})
	}
	return Backend{device}, nil
}

// system is the outcome of the one attempt that a process makes on the machine's GPU.
var system struct {
	opened, told sync.Once
	device       *Device
	err          error
}

// System returns the first GPU of the machine's driver, if it passes Check. Only the first call's log is used.
func System(log *slog.Logger) (*Device, error) {
	system.opened.Do(func() {
		device, err := Open(driver.Library, log)
		if err == nil {
			err = device.Check()
		}
		system.err = err
		if err == nil {
			system.device = device
		}
	})
	return system.device, system.err
}

// Describe returns the model of the GPU that System finds.
func Describe() (string, error) {
	device, err := System(slog.Default())
	if err != nil {
		return "", err
	}
	return device.Name(), nil
}

// Backend is where the heavy work runs. The zero value is the CPU.
type Backend struct{ device *Device }

// Drawer returns a new rasterizer, for one goroutine at a time.
func (b Backend) Drawer() raster.Drawer {
	if b.device == nil {
		return new(raster.Renderer)
	}
	return b.device.NewRasterizer()
}

// Differentiator returns a new rasterizer that also goes backward, for one goroutine at a time.
func (b Backend) Differentiator() raster.Differentiator {
	if b.device == nil {
		return new(raster.Renderer)
	}
	return b.device.NewRasterizer()
}

// Optimiser returns a new fitter, for one goroutine at a time.
func (b Backend) Optimiser() fit.Optimiser {
	if b.device == nil {
		return new(fit.Fitter)
	}
	return b.device.NewFitter()
}

// Searcher returns a new stereo search, for one goroutine at a time.
func (b Backend) Searcher() stereo.Searcher {
	if b.device == nil {
		return new(stereo.CPUSearcher)
	}
	return b.device.NewSearcher()
}
