package main

import (
	"errors"

	"gswam/core/geom"
	"gswam/core/raster"
	"gswam/core/simd"
	"gswam/core/splat"
	"gswam/core/world/mapfile"
)

// loadScene returns a camera, and splats in its frame: those of a map if there is one, else a generated street's.
func loadScene(mapPath string, splats, width, height int) (geom.Camera, *splat.Set, error) {
	if mapPath == "" {
		focalPx := 0.58 * float64(width) // a car's camera: 82 degrees across
		camera := geom.Camera{Width: width, Height: height, Fx: focalPx, Fy: focalPx, Cx: float64(width) / 2, Cy: 0.46 * float64(height)}
		return camera, splat.RandomStreet(camera, splats, 1), nil
	}
	m, err := mapfile.Open(mapPath)
	if err != nil {
		return geom.Camera{}, nil, err
	}
	defer m.Close()
	frames := m.Frames()
	if len(frames) == 0 {
		return geom.Camera{}, nil, errors.New("the map has no frames")
	}
	moment, err := m.At(frames[len(frames)-1].Number)
	if err != nil {
		return geom.Camera{}, nil, err
	}
	request := moment.Request(1)
	snapshot, err := m.Snapshot(moment, &request)
	if err != nil {
		return geom.Camera{}, nil, err
	}
	surface, fused := snapshot.Groups(request)
	return request.Camera.Resized(width, height), flatten(append(surface, fused...)), nil
}

// flatten returns the splats of groups as one still set in the camera's frame, which is all that gsplat takes.
func flatten(groups []raster.Group) *splat.Set {
	vec := func(v [3]float32) geom.Vec3 { return geom.V(float64(v[0]), float64(v[1]), float64(v[2])) }
	flat := new(splat.Set)
	for _, g := range groups {
		for i := range g.Splats.Len {
			s, growth := g.Splats.At(i), g.Splats.Blocks[i/splat.BlockSize].CovarianceGrowth(i%splat.BlockSize, g.ElapsedS)
			for axis := range s.Scale {
				s.Scale[axis] *= simd.Sqrt(growth)
			}
			s.Opacity /= growth
			p := g.CameraFromSet.Apply(vec(s.Mean).Add(vec(s.Velocity).Scale(float64(g.ElapsedS))))
			q := g.CameraFromSet.R.Mul(geom.Quat{W: float64(s.Rotation[0]), X: float64(s.Rotation[1]), Y: float64(s.Rotation[2]), Z: float64(s.Rotation[3])})
			s.Mean, s.Velocity = [3]float32{float32(p.X), float32(p.Y), float32(p.Z)}, [3]float32{}
			s.Rotation = [4]float32{float32(q.W), float32(q.X), float32(q.Y), float32(q.Z)}
			flat.Append(s)
		}
	}
	return flat
}
