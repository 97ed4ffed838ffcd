// Package driver calls NVIDIA's libcuda, which it loads at run time without cgo.
//
// Everything goes to the default stream, and copies block. Work therefore happens in the
// order in which it is asked for, and the driver never holds on to Go's memory.
package driver

import (
	"bytes"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// Library is the name under which the dynamic loader finds NVIDIA's driver.
const Library = "libcuda.so.1"

var (
	// ErrNoGPU is the cause when the machine has no driver, or the driver no GPU.
	ErrNoGPU = errors.New("there is no NVIDIA GPU")
	// ErrOutOfMemory is the one cause after which a context is still of use.
	ErrOutOfMemory = errors.New("the GPU's memory is full")
)

// result is a CUresult.
type result int32

const (
	outOfMemory result = 2
	noDevice    result = 100
)

// api is the part of the driver that is used. Handles are uintptr, and addresses on the device uint64.
type api struct {
	init             func(flags uint32) result
	errorString      func(code result, text **byte) result
	deviceGet        func(device *int32, ordinal int32) result
	deviceName       func(name *byte, size, device int32) result
	retainContext    func(context *uintptr, device int32) result
	setContext       func(context uintptr) result
	synchronize      func() result
	loadModule       func(module *uintptr, ptx string) result
	function         func(function *uintptr, module uintptr, name string) result
	allocate         func(address *uint64, size int) result
	free             func(address uint64) result
	setBytes         func(address uint64, value uint8, size int) result
	upload           func(to uint64, from unsafe.Pointer, size int) result
	download         func(to unsafe.Pointer, from uint64, size int) result
	copyWithinDevice func(to, from uint64, size int) result
	launch           func(function uintptr, gridX, gridY, gridZ, blockX, blockY, blockZ, sharedBytes uint32, stream uintptr, arguments, extra *unsafe.Pointer) result
}

func (a *api) bind(library uintptr) error {
	for symbol, function := range map[string]any{
		"cuInit": &a.init, "cuGetErrorString": &a.errorString, "cuDeviceGet": &a.deviceGet, "cuDeviceGetName": &a.deviceName,
		"cuDevicePrimaryCtxRetain": &a.retainContext, "cuCtxSetCurrent": &a.setContext, "cuCtxSynchronize": &a.synchronize,
		"cuModuleLoadData": &a.loadModule, "cuModuleGetFunction": &a.function, "cuLaunchKernel": &a.launch,
		"cuMemAlloc_v2": &a.allocate, "cuMemFree_v2": &a.free, "cuMemsetD8_v2": &a.setBytes,
		"cuMemcpyHtoD_v2": &a.upload, "cuMemcpyDtoH_v2": &a.download, "cuMemcpyDtoD_v2": &a.copyWithinDevice,
	} {
		address, err := purego.Dlsym(library, symbol)
		if err != nil {
			return err
		}
		purego.RegisterFunc(function, address)
	}
	return nil
}

// Context is the first GPU, with a module loaded. It lasts as long as the process, and any goroutine may use it.
type Context struct {
	Name string

	api
	handle, module uintptr
	functions      sync.Map // of uintptr, by name
}

// Open loads the driver from library, and has it compile ptx for the first GPU.
func Open(library, ptx string) (*Context, error) {
	handle, err := purego.Dlopen(library, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoGPU, err)
	}
	c := new(Context)
	if err := c.bind(handle); err != nil {
		return nil, err
	}
	var device int32
	var name [256]byte
	start := Queue{context: c}
	start.call("starting the driver", func() result { return c.init(0) })
	start.call("finding the GPU", func() result { return c.deviceGet(&device, 0) })
	start.call("naming the GPU", func() result { return c.deviceName(&name[0], int32(len(name)), device) })
	start.call("opening the GPU", func() result { return c.retainContext(&c.handle, device) })
	if start.err != nil {
		return nil, start.err
	}
	c.Name = string(bytes.Split(name[:], []byte{0})[0])
	return c, c.Do(func(q *Queue) {
		q.call("compiling the kernels", func() result { return c.loadModule(&c.module, ptx) })
	})
}

// Do calls work with the context current on its thread, and returns the first error that work met.
func (c *Context) Do(work func(*Queue)) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	q := &Queue{context: c}
	q.call("selecting the GPU", func() result { return c.setContext(c.handle) })
	work(q)
	return q.err
}

// Queue takes work for the GPU during one Do. After an error it ignores the rest.
type Queue struct {
	context *Context
	err     error
}

// Failed reports whether there has been an error.
func (q *Queue) Failed() bool { return q.err != nil }

// Fail stops the queue with err, unless it has stopped already.
func (q *Queue) Fail(err error) {
	if q.err == nil {
		q.err = err
	}
}

func (q *Queue) call(doing string, function func() result) {
	if q.Failed() {
		return
	}
	switch code := function(); code {
	case 0:
	case outOfMemory:
		q.err = ErrOutOfMemory
	case noDevice:
		q.err = ErrNoGPU
	default:
		q.err = fmt.Errorf("%s: %s (CUDA error %d)", doing, q.context.explain(code), code)
	}
}

func (c *Context) explain(code result) string {
	var text *byte
	if c.errorString(code, &text) != 0 {
		return "unknown"
	}
	return unix.BytePtrToString(text)
}

// Wait returns when the GPU has done all that was asked of it.
func (q *Queue) Wait() { q.call("waiting for the GPU", q.context.synchronize) }

// Launch starts a kernel that takes one struct. Without blocks it does nothing.
func Launch[Argument any](q *Queue, kernel string, blocks, threads int, argument Argument) {
	if blocks == 0 {
		return
	}
	function, arguments := q.function(kernel), unsafe.Pointer(&argument)
	q.call(kernel, func() result {
		return q.context.launch(function, uint32(blocks), 1, 1, uint32(threads), 1, 1, 0, 0, &arguments, nil)
	})
}

func (q *Queue) function(kernel string) (function uintptr) {
	c := q.context
	if known, ok := c.functions.Load(kernel); ok {
		return known.(uintptr)
	}
	if q.call(kernel, func() result { return c.function(&function, c.module, kernel) }); !q.Failed() {
		c.functions.Store(kernel, function)
	}
	return function
}
