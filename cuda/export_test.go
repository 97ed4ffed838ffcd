package cuda

import (
	"sync"
	"unsafe"

	"gswam/core/splat"
)

func (r *Rasterizer) UploadedBytes() int { return r.launch.store.uploaded }

func (r *Rasterizer) ArenaBytes() int {
	return r.launch.store.arena.Len * int(unsafe.Sizeof(splat.Lanes{}))
}

var PTX = ptx

// ForgetSystem has the next call of System look at the machine again.
func ForgetSystem() { system.opened, system.told, system.device = sync.Once{}, sync.Once{}, nil }
