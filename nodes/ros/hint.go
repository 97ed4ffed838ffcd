//go:build ros

package ros

// #include "shim.h"
import "C"

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unsafe"
)

// hint names the images that are published beside a topic that nobody publishes, and reports whether there are any.
// Drivers rename their topics from version to version.
func (in *subscriber) hint(resolved string) bool {
	var topics C.rcl_names_and_types_t
	var beside []string
	compressed := false
	_ = try("list the topics", func() status { // A hint may fail.
		code := C.rcl_get_topic_names_and_types(in.node.rcl, allocator(), false, &topics)
		types := unsafe.Slice(topics.types, topics.names.size)
		for i, cName := range unsafe.Slice(topics.names.data, topics.names.size) {
			var publishers C.size_t
			name := C.GoString(cName)
			if C.rcl_count_publishers(in.node.rcl, cName, &publishers) != C.RCL_RET_OK || publishers == 0 || types[i].size == 0 {
				continue
			}
			compressed = compressed || strings.HasPrefix(name, resolved+"/")
			if path.Dir(name) == path.Dir(resolved) && C.GoString(*types[i].data) == in.prototype.TypeName() {
				beside = append(beside, name)
			}
		}
		return max(code, C.rcl_names_and_types_fini(&topics))
	})
	if len(beside) > 0 && !compressed {
		slices.Sort(beside)
		in.node.log.Warn(fmt.Sprintf("nothing publishes %s; did you mean %s?", resolved, strings.Join(beside, " or ")))
	}
	return len(beside) > 0 || compressed
}
