//go:build ros

package ros

// #cgo CFLAGS: -D_GNU_SOURCE
// #cgo LDFLAGS: -lrcl -lrcl_yaml_param_parser -lrcutils -lrmw -ldl
// #include "shim.h"
import "C"

import (
	"fmt"
	"runtime"
	"strings"
	"unsafe"

	"gswam/msgs"
	"gswam/nodes/bus"
)

// status is what an rcl function returns.
type status = C.rcl_ret_t

// try makes an rcl call, and on failure returns what was being done and rcl's own reason.
func try(doing string, call func() status) error {
	runtime.LockOSThread() // rcl keeps the reason for each thread.
	defer runtime.UnlockOSThread()
	code := call()
	if code == C.RCL_RET_OK {
		return nil
	}
	text := C.rcutils_get_error_string()
	C.rcutils_reset_error()
	reason, _, _ := strings.Cut(C.GoString(&text.str[0]), ", at ") // The rest is a line of rcl's source.
	return fmt.Errorf("cannot %s: %s (rcl code %d)", doing, reason, code)
}

// attempt is try for a call that may also find nothing to do, and then returns the code idle.
func attempt(doing string, idle status, call func() status) (done bool, err error) {
	var code status
	if err = try(doing, func() status { code = call(); return code }); code == idle {
		return false, nil
	}
	return err == nil, err
}

// handle returns a zeroed T in C's memory, where rcl may keep pointers to it. It lasts as long as the program.
func handle[T any]() *T {
	var value T
	return (*T)(C.calloc(1, C.size_t(unsafe.Sizeof(value))))
}

// cString returns text as a C string that is valid while a call runs.
func cString(text string) *C.char { return (*C.char)(unsafe.Pointer(unsafe.StringData(text + "\x00"))) }

func allocator() *C.rcl_allocator_t { return new(C.rcutils_get_default_allocator()) }

// symbol finds a function that rosidl generated for the type "package/kind/Name". In pattern, %s stands for the type.
// Loading by name at run time keeps message packages out of the link, so that optional ones are optional.
func symbol(typeName, generator, pattern string) (unsafe.Pointer, error) {
	pkg, _, _ := strings.Cut(typeName, "/")
	var found unsafe.Pointer
	if library := C.dlopen(cString("lib"+pkg+"__"+generator+".so"), C.RTLD_LAZY); library != nil {
		found = C.dlsym(library, cString(fmt.Sprintf(pattern, strings.ReplaceAll(typeName, "/", "__"))))
	}
	if found == nil {
		return nil, fmt.Errorf("%s: %w, or its workspace is not sourced", typeName, bus.ErrNotInstalled)
	}
	return found, nil
}

// typeSupport returns rosidl's description of a type; kind is "message" or "service".
func typeSupport[T any](kind, typeName string) (*T, error) {
	getter, err := symbol(typeName, "rosidl_typesupport_c", "rosidl_typesupport_c__get_"+kind+"_type_support_handle__%s")
	if err != nil {
		return nil, err
	}
	return (*T)(C.call_getter(getter)), nil
}

func messageSupport(m msgs.Message) (*C.rosidl_message_type_support_t, error) {
	return typeSupport[C.rosidl_message_type_support_t]("message", m.TypeName())
}

// serialized is a buffer in C's memory that rcl fills with CDR, and grows as needed.
type serialized struct{ rcl *C.rcl_serialized_message_t }

func newSerialized() serialized {
	buffer := handle[C.rcl_serialized_message_t]()
	buffer.allocator = *allocator()
	return serialized{buffer}
}

func (s serialized) decode(typeName string) (msgs.Message, error) {
	message := msgs.New(typeName)
	return message, msgs.Unmarshal(unsafe.Slice((*byte)(s.rcl.buffer), s.rcl.buffer_length), message)
}

// profile returns ROS's default QoS, which is reliable and volatile, changed as qos says.
func profile(qos bus.QoS) C.rmw_qos_profile_t {
	p := C.rcl_publisher_get_default_options().qos
	p.depth = C.size_t(qos.Depth)
	if qos.Latched {
		p.durability = C.RMW_QOS_POLICY_DURABILITY_TRANSIENT_LOCAL
	}
	return p
}
