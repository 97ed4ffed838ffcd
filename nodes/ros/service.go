//go:build ros

package ros

// #include "shim.h"
import "C"

import (
	"errors"
	"strings"
	"sync"
	"unsafe"

	"gswam/msgs"
	"gswam/nodes/bus"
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

// mostAtOnce bounds the requests to one service that are being answered. Later ones wait in the middleware, which keeps them all.
const mostAtOnce = 1024

type server struct {
	node              *node
	name              string
	rcl               *C.rcl_service_t
	request, response structure
	buffer            serialized
	answer            bus.Responder

	places    chan struct{}
	answering sync.WaitGroup
	mu        sync.Mutex // guards rcl
}

func (n *node) Serve(name string, prototype msgs.Message, answer func(msgs.Message) msgs.Message) error {
	return n.serve(name, prototype, n.InTurn(answer), 1) // One at a time keeps a client's changes in order.
}

func (n *node) ServeAside(name string, prototype msgs.Message, answer func(msgs.Message) msgs.Message) error {
	return n.serve(name, prototype, bus.Aside(answer), mostAtOnce)
}

func (n *node) serve(name string, prototype msgs.Message, answer bus.Responder, atOnce int) error {
	typeName := strings.TrimSuffix(prototype.TypeName(), "_Request")
	support, err := typeSupport[C.rosidl_service_type_support_t]("service", typeName)
	if err != nil {
		return err
	}
	s := &server{node: n, name: name, rcl: handle[C.rcl_service_t](), buffer: newSerialized(), answer: answer, places: make(chan struct{}, atOnce)}
	if s.request, err = structureOf(typeName + "_Request"); err != nil {
		return err
	}
	if s.response, err = structureOf(typeName + "_Response"); err != nil {
		return err
	}
	options := C.rcl_service_get_default_options()
	options.qos.history = C.RMW_QOS_POLICY_HISTORY_KEEP_ALL // The default keeps ten requests, and drops the rest unanswered.
	err = n.process.acquire("serve "+name,
		func() status { return C.rcl_service_init(s.rcl, n.rcl, support, cString(name), &options) },
		func() status { s.answering.Wait(); return C.rcl_service_fini(s.rcl, n.rcl) })
	if err != nil {
		return err
	}
	return n.watch(&n.process.scope, func(set *C.rcl_wait_set_t) status { return C.rcl_wait_set_add_service(set, s.rcl, nil) }, s.take)
}

// take receives a request, and answers it on a goroutine of its own.
func (s *server) take() error {
	cRequest := C.call_getter(s.request.create)
	defer C.call_destroyer(s.request.destroy, cRequest)
	var caller C.rmw_request_id_t
	taken, err := attempt("receive a request to "+s.name, C.RCL_RET_SERVICE_TAKE_FAILED, func() status {
		s.mu.Lock()
		defer s.mu.Unlock()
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
	s.places <- struct{}{}
	s.answering.Go(func() {
		defer func() { <-s.places }()
		if err := s.reply(&caller, request); err != nil && !errors.Is(err, bus.ErrClosed) {
			s.node.log.Warn("a request was not answered", "cause", err)
		}
	})
	return nil
}

func (s *server) reply(caller *C.rmw_request_id_t, request msgs.Message) error {
	response, err := s.answer(request)
	if err != nil {
		return err
	}
	data, cResponse := msgs.Marshal(response), C.call_getter(s.response.create)
	defer C.call_destroyer(s.response.destroy, cResponse)
	return try("answer "+s.name, func() status {
		if code := C.deserialize_bytes((*C.uint8_t)(&data[0]), C.size_t(len(data)), s.response.support, cResponse); code != C.RCL_RET_OK {
			return code
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		return C.rcl_send_response(s.rcl, caller, cResponse)
	})
}
