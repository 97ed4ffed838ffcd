//go:build ros

package ros

// #include "shim.h"
import "C"

import (
	"unsafe"

	"gswam/nodes/parameters"
)

// readOverrides returns what rcl parsed of -p and --params-file, in order.
func readOverrides(arguments *C.rcl_arguments_t) (overrides []parameters.Override, err error) {
	var table *C.rcl_params_t
	err = try("read the parameters", func() status { return C.rcl_arguments_get_param_overrides(arguments, &table) })
	if err != nil || table == nil {
		return nil, err
	}
	defer C.rcl_yaml_node_struct_fini(table)
	patterns := unsafe.Slice(table.node_names, table.num_nodes)
	for i, section := range unsafe.Slice(table.params, table.num_nodes) {
		names := unsafe.Slice(section.parameter_names, section.num_params)
		for j, value := range unsafe.Slice(section.parameter_values, section.num_params) {
			if value == (C.rcl_variant_t{}) { // An empty list has no value at all.
				continue
			}
			overrides = append(overrides, parameters.Override{Nodes: C.GoString(patterns[i]), Key: C.GoString(names[j]), Value: goValue(value)})
		}
	}
	return overrides, nil
}

func goValue(v C.rcl_variant_t) any {
	switch {
	case v.bool_value != nil:
		return bool(*v.bool_value)
	case v.integer_value != nil:
		return int64(*v.integer_value)
	case v.double_value != nil:
		return float64(*v.double_value)
	case v.bool_array_value != nil:
		return goSlice(v.bool_array_value.values, v.bool_array_value.size, func(b C.bool) bool { return bool(b) })
	case v.integer_array_value != nil:
		return goSlice(v.integer_array_value.values, v.integer_array_value.size, func(i C.int64_t) int64 { return int64(i) })
	case v.double_array_value != nil:
		return goSlice(v.double_array_value.values, v.double_array_value.size, func(d C.double) float64 { return float64(d) })
	case v.string_array_value != nil:
		return goSlice(v.string_array_value.data, v.string_array_value.size, func(s *C.char) string { return C.GoString(s) })
	default:
		return C.GoString(v.string_value)
	}
}

func goSlice[From, To any](first *From, count C.size_t, convert func(From) To) (values []To) {
	for _, value := range unsafe.Slice(first, count) {
		values = append(values, convert(value))
	}
	return values
}
