// What Go cannot say to rcl itself: macros, variadic calls, function pointers, and differences between distributions.
#pragma once

#include <dlfcn.h>
#include <stdlib.h>

#include <rcl/error_handling.h>
#include <rcl/event.h>
#include <rcl/graph.h>
#include <rcl/logging.h>
#include <rcl/logging_rosout.h>
#include <rcl/rcl.h>
#include <rcl_yaml_param_parser/parser.h>
#include <rcutils/logging.h>
#include <rmw/rmw.h>

static inline void *call_getter(void *function) { return ((void *(*)(void))function)(); }

static inline void call_destroyer(void *function, void *message) { ((void (*)(void *))function)(message); }

static inline void log_line(int severity, const char *logger, const char *text) {
  static const rcutils_log_location_t nowhere = {"", "", 0};
  rcutils_log(&nowhere, severity, logger, "%s", text);
}

// Up to Humble, rcl_node_init and rcl_node_fini look after /rosout; Iron, which added type hashes, left it to the caller.
#if __has_include(<rcl/type_hash.h>)
static inline rcl_ret_t start_rosout(rcl_node_t *node) {
  return rcl_logging_rosout_enabled() ? rcl_logging_rosout_init_publisher_for_node(node) : RCL_RET_OK;
}
static inline rcl_ret_t stop_rosout(rcl_node_t *node) {
  return rcl_logging_rosout_enabled() ? rcl_logging_rosout_fini_publisher_for_node(node) : RCL_RET_OK;
}
#else
static inline rcl_ret_t start_rosout(rcl_node_t *node) { return RCL_RET_OK; }
static inline rcl_ret_t stop_rosout(rcl_node_t *node) { return RCL_RET_OK; }
#endif

// Which library holds the middleware's functions depends on how ROS was built; rcl has loaded it in any case.
#define RMW(function) ((__typeof__(&function))dlsym(RTLD_DEFAULT, #function))

static inline const char *middleware(void) { return RMW(rmw_get_implementation_identifier)(); }

static inline rcl_ret_t serialize(const void *message, const rosidl_message_type_support_t *type, rcl_serialized_message_t *into) {
  return RMW(rmw_serialize)(message, type, into);
}

// These two borrow Go's bytes for the length of the call, which saves a copy.
static inline rcl_ret_t publish_bytes(const rcl_publisher_t *publisher, uint8_t *data, size_t size) {
  rcl_serialized_message_t view = {data, size, size, rcutils_get_default_allocator()};
  return rcl_publish_serialized_message(publisher, &view, NULL);
}

static inline rcl_ret_t deserialize_bytes(uint8_t *data, size_t size, const rosidl_message_type_support_t *type, void *message) {
  rcl_serialized_message_t view = {data, size, size, rcutils_get_default_allocator()};
  return RMW(rmw_deserialize)(&view, type, message);
}
