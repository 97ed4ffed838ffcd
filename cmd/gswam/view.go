package main

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"gswam/core/geom"
	"gswam/offline/viewer"
)

// viewFlags are those that render and export share.
type viewFlags struct {
	flags             *pflag.FlagSet
	frame             int
	ahead, fovDegrees float64
	cameraName        string
	camera, size, out string
	moves             []string
	without           []uint
}

func addViewFlags(flags *pflag.FlagSet, outHelp string) *viewFlags {
	f := &viewFlags{flags: flags}
	flags.IntVar(&f.frame, "frame", 0, "the number `N` of the frame (default: the last)")
	flags.StringVar(&f.cameraName, "camera", "", "the `NAME` of a surround rig's camera (default: the reference one)")
	flags.Float64Var(&f.ahead, "ahead", 0, "take what was predicted for `H` frames later; it may be a fraction")
	flags.StringVar(&f.camera, "move-camera", "", "move the camera by `X,Y,Z[,ROLL,PITCH,YAW]`: metres forward, left and up, and degrees")
	flags.StringVar(&f.size, "size", "", "the picture's `WIDTHxHEIGHT`")
	flags.Float64Var(&f.fovDegrees, "fov", 0, "the horizontal field of view in `DEGREES`")
	flags.StringArrayVar(&f.moves, "move-actor", nil, "move an actor in its own frame: `ID:X,Y,Z[,ROLL,PITCH,YAW]`")
	flags.UintSliceVar(&f.without, "remove-actor", nil, "leave out the actors with these `IDS`")
	flags.StringVar(&f.out, "out", "", outHelp)
	return f
}

// open returns the scene at path, and the frame and view that the flags ask for.
func (f *viewFlags) open(path string) (scene *viewer.Scene, take viewer.Picture, err error) {
	if take.View, err = f.view(); err != nil {
		return nil, take, err
	}
	if scene, err = viewer.Open(path); err != nil {
		return nil, take, err
	}
	take.Frame = f.frame
	if frames := scene.Frames(); !f.flags.Changed("frame") && len(frames) > 0 {
		take.Frame = frames[len(frames)-1].Number
	}
	return scene, take, nil
}

func (f *viewFlags) view() (v viewer.View, err error) {
	const mostFramesAhead, widestDegrees, longestSide = 1000, 170, 8192
	v = viewer.View{CameraName: f.cameraName, FramesAhead: f.ahead, FieldOfViewRad: f.fovDegrees * math.Pi / 180, Camera: geom.Identity(), Actors: map[uint32]geom.Pose{}}
	switch {
	case f.out == "":
		return v, errors.New("there is nowhere to write; add --out FILE")
	case !(f.ahead >= 0 && f.ahead <= mostFramesAhead):
		return v, fmt.Errorf("--ahead is %v; give 0 to %d frames", f.ahead, mostFramesAhead)
	case !(f.fovDegrees >= 0 && f.fovDegrees <= widestDegrees):
		return v, fmt.Errorf("--fov is %v; give up to %d degrees", f.fovDegrees, widestDegrees)
	}
	if f.size != "" {
		if _, err := fmt.Sscanf(strings.ToLower(f.size)+"\n", "%dx%d\n", &v.Width, &v.Height); err != nil || min(v.Width, v.Height) < 1 || max(v.Width, v.Height) > longestSide {
			return v, fmt.Errorf("--size is %q; give a size such as 1280x720, of at most %d a side", f.size, longestSide)
		}
	}
	if f.camera != "" {
		if v.Camera, err = parseMove(f.camera); err != nil {
			return v, fmt.Errorf("--move-camera: %w", err)
		}
	}
	for _, move := range f.moves {
		name, numbers, _ := strings.Cut(move, ":")
		id, err := strconv.ParseUint(name, 10, 32)
		if err != nil {
			return v, fmt.Errorf("--move-actor is %q; give an id and a move, such as 3:0,2,0", move)
		}
		if v.Actors[uint32(id)], err = parseMove(numbers); err != nil {
			return v, fmt.Errorf("--move-actor: %w", err)
		}
	}
	for _, id := range f.without {
		v.Without = append(v.Without, uint32(min(id, math.MaxUint32)))
	}
	return v, nil
}

func parseMove(text string) (geom.Pose, error) {
	var n [6]float64
	parts := strings.Split(text, ",")
	sound := len(parts) == 3 || len(parts) == len(n)
	for i := 0; sound && i < len(parts); i++ {
		var err error
		n[i], err = strconv.ParseFloat(strings.TrimSpace(parts[i]), 64)
		sound = err == nil && math.Abs(n[i]) < math.MaxFloat32
	}
	if !sound {
		return geom.Pose{}, fmt.Errorf("%q is not a move; give X,Y,Z in metres, or X,Y,Z,ROLL,PITCH,YAW with degrees", text)
	}
	const perDegree = math.Pi / 180
	return geom.Pose{R: geom.Euler(n[3]*perDegree, n[4]*perDegree, n[5]*perDegree), T: geom.V(n[0], n[1], n[2])}, nil
}
