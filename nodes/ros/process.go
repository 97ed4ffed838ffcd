//go:build ros

package ros

// #include "shim.h"
import "C"

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"unsafe"

	"gswam/nodes/bus"
	"gswam/nodes/parameters"
)

type process struct {
	context   *C.rcl_context_t
	network   *bus.Network
	overrides []parameters.Override

	mu    sync.Mutex
	names []string
	// own maps the resolved name of each topic that a node here publishes to its name on network.
	own map[string]string
	// undo holds what Close calls, last first.
	undo []func() error
}

// Open joins the ROS graph. args is the command line from --ros-args on.
func Open(args []string) (Process, error) {
	p := &process{context: handle[C.rcl_context_t](), network: bus.NewNetwork(bus.Live), own: map[string]string{}}
	argv := []*C.char{C.CString("gswam")}
	for _, arg := range args {
		argv = append(argv, C.CString(arg))
	}
	options := handle[C.rcl_init_options_t]()
	err := p.acquire("start ROS",
		func() status { return C.rcl_init_options_init(options, *allocator()) },
		func() status { return C.rcl_init_options_fini(options) })
	if err == nil {
		err = p.acquire("start ROS",
			func() status { return C.rcl_init(C.int(len(argv)), &argv[0], options, p.context) },
			func() status { return max(C.rcl_shutdown(p.context), C.rcl_context_fini(p.context)) })
	}
	if err == nil {
		err = p.acquire("start ROS logging",
			func() status { return C.rcl_logging_configure(&p.context.global_arguments, allocator()) },
			func() status { return C.rcl_logging_fini() })
	}
	if err == nil {
		err = p.refuseUnparsed(argv)
	}
	if err == nil {
		p.overrides, err = readOverrides(&p.context.global_arguments)
	}
	if err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

// refuseUnparsed catches such slips as a parameter without its -p, which rcl passes over.
func (p *process) refuseUnparsed(argv []*C.char) error {
	var indices *C.int
	err := try("read the ROS arguments", func() status {
		return C.rcl_arguments_get_unparsed_ros(&p.context.global_arguments, *allocator(), &indices)
	})
	if err != nil || indices == nil {
		return err
	}
	defer C.free(unsafe.Pointer(indices))
	return fmt.Errorf("unknown ROS argument %q: gswam's own flags go before --ros-args", C.GoString(argv[*indices]))
}

// acquire calls start and, if that succeeds, has Close call finish.
func (p *process) acquire(doing string, start, finish func() status) error {
	p.mu.Lock() // rcl's init functions are not safe to call at once.
	defer p.mu.Unlock()
	if err := try(doing, start); err != nil {
		return err
	}
	p.undo = append(p.undo, func() error { return try("undo: "+doing, finish) })
	return nil
}

func (p *process) Close() (err error) {
	p.network.Close() // No handler runs after this, so nothing more is acquired.
	for _, undo := range slices.Backward(p.undo) {
		err = errors.Join(err, undo())
	}
	p.undo = nil
	return err
}

// watch calls ready, on a goroutine of its own, whenever the one subscription or service that add puts in a wait set has work.
func (n *node) watch(add func(*C.rcl_wait_set_t) status, ready func() error) error {
	p, set, wake := n.process, handle[C.rcl_wait_set_t](), handle[C.rcl_guard_condition_t]()
	err := errors.Join(
		p.acquire("make a guard condition",
			func() status {
				return C.rcl_guard_condition_init(wake, p.context, C.rcl_guard_condition_get_default_options())
			},
			func() status { return C.rcl_guard_condition_fini(wake) }),
		p.acquire("make a wait set",
			func() status { return C.rcl_wait_set_init(set, 1, 1, 0, 0, 1, 0, p.context, *allocator()) },
			func() status { return C.rcl_wait_set_fini(set) }))
	if err != nil {
		return err
	}
	wait := func() status {
		return max(C.rcl_wait_set_clear(set), C.rcl_wait_set_add_guard_condition(set, wake, nil), add(set), C.rcl_wait(set, -1))
	}
	var watching sync.WaitGroup
	return p.acquire("wait for messages",
		func() status {
			watching.Go(func() { n.loop(wait, func() bool { return *set.guard_conditions != nil }, ready) })
			return C.RCL_RET_OK
		},
		func() status {
			defer watching.Wait()
			return C.rcl_trigger_guard_condition(wake)
		})
}

func (n *node) loop(wait func() status, stopped func() bool, ready func() error) {
	for {
		code := status(C.RCL_RET_OK)
		if err := try("wait for messages", func() status { code = wait(); return code }); code == C.RCL_RET_TIMEOUT {
			continue // Some middleware wakes without cause.
		} else if err != nil {
			n.log.Error("a subscription or service has stopped", "cause", err)
			return
		}
		if stopped() {
			return
		}
		if err := ready(); err != nil && !errors.Is(err, bus.ErrClosed) {
			n.log.Warn("a message was skipped", "cause", err)
		}
	}
}
