//go:build ros

package ros

// #include "shim.h"
import "C"

import (
	"errors"
	"strings"
	"unsafe"

	"gswam/msgs"
)

// structure makes and reads the C form of one message type. rcl's services take no CDR, so the middleware converts.
type structure struct {
	typeName        string
	support         *C.rosidl_message_type_support_t
	create, destroy unsafe.Pointer
}

func structureOf(typeName string) (s structure, err error) {
	var errs [3]error
	s.typeName = typeName
	s.support, errs[0] = typeSupport[C.rosidl_message_type_support_t]("message", typeName)
	s.create, errs[1] = symbol(typeName, "rosidl_generator_c", "%s__create")
	s.destroy, errs[2] = symbol(typeName, "rosidl_generator_c", "%s__destroy")
	return s, errors.Join(errs[:]...)
}

type server struct {
	node              *node
	name              string
	rcl               *C.rcl_service_t
	request, response structure
	buffer            serialized
	answer            func(msgs.Message) msgs.Message
}

func (n *node) Serve(name string, prototype msgs.Message, answer func(msgs.Message) msgs.Message) error {
	typeName := strings.TrimSuffix(prototype.TypeName(), "_Request")
	support, err := typeSupport[C.rosidl_service_type_support_t]("service", typeName)
	if err != nil {
		return err
	}
	s := &server{node: n, name: name, rcl: handle[C.rcl_service_t](), buffer: newSerialized(), answer: answer}
	if s.request, err = structureOf(typeName + "_Request"); err != nil {
		return err
	}
	if s.response, err = structureOf(typeName + "_Response"); err != nil {
		return err
	}
	options := C.rcl_service_get_default_options()
	err = n.process.acquire("serve "+name,
		func() status { return C.rcl_service_init(s.rcl, n.rcl, support, cString(name), &options) },
		func() status { return C.rcl_service_fini(s.rcl, n.rcl) })
	if err != nil {
		return err
	}
	return n.watch(&n.process.scope, func(set *C.rcl_wait_set_t) status { return C.rcl_wait_set_add_service(set, s.rcl, nil) }, s.serveOne)
}

func (s *server) serveOne() error {
	cRequest, cResponse := C.call_getter(s.request.create), C.call_getter(s.response.create)
	defer C.call_destroyer(s.request.destroy, cRequest)
	defer C.call_destroyer(s.response.destroy, cResponse)
	var caller C.rmw_request_id_t
	taken, err := attempt("receive a request to "+s.name, C.RCL_RET_SERVICE_TAKE_FAILED, func() status {
		if code := C.rcl_take_request(s.rcl, &caller, cRequest); code != C.RCL_RET_OK {
			return code
		}
		return C.serialize(cRequest, s.request.support, s.buffer.rcl)
	})
	if !taken {
		return err
	}
	request, err := s.buffer.decode(s.request.typeName)
	if err != nil {
		return err
	}
	var response msgs.Message
	if err := s.node.Do(func() { response = s.answer(request) }); err != nil {
		return err
	}
	data := msgs.Marshal(response)
	return try("answer "+s.name, func() status {
		if code := C.deserialize_bytes((*C.uint8_t)(&data[0]), C.size_t(len(data)), s.response.support, cResponse); code != C.RCL_RET_OK {
			return code
		}
		return C.rcl_send_response(s.rcl, &caller, cResponse)
	})
}
