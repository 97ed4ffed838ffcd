//go:build ros

package ros

// #include "shim.h"
import "C"

import (
	"errors"
	"fmt"
	"sync"
	"unsafe"

	"gswam/nodes/bus"
	"gswam/nodes/parameters"
)

type process struct {
	scope
	context   *C.rcl_context_t
	network   *bus.Network
	overrides []parameters.Override

	mu    sync.Mutex
	names []string
	// own maps the resolved name of each topic that a node here publishes to its name on network.
	own map[string]string
}

// Open joins the ROS graph. args is the command line from --ros-args on.
func Open(args []string) (Process, error) {
	chooseProfile()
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

func (p *process) Close() error {
	p.network.Close() // No handler runs after this, so nothing more is acquired.
	return p.release()
}
