package cuda

import (
	"unsafe"

	"gswam/core/splat"
)

func (r *Rasterizer) UploadedBytes() int { return r.launch.store.uploaded }

func (r *Rasterizer) ArenaBytes() int {
	return r.launch.store.arena.Len * int(unsafe.Sizeof(splat.Lanes{}))
}

var PTX = ptx
