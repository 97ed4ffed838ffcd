package fit

import (
	"context"
	"math"
	"math/rand/v2"

	"gswam/core/geom"
	"gswam/core/img"
	"gswam/core/raster"
	"gswam/core/splat"
	"gswam/internal/parallel"
)

// Patch is some of a static scene's splats, in the frame of the camera that made them.
type Patch struct {
	Splats       *splat.Set
	SceneFromSet geom.Pose

	adam Adam
	// pull sums, for each splat, how hard the images have pulled at it since the last splitting.
	pull []splat.Lanes
	// harmonicSquares are the second moments of the harmonics' gradients, which all terms share.
	harmonicSquares []splat.Colours
}

// Shot is one image of a static scene.
type Shot struct {
	Camera          geom.Camera
	SceneFromCamera geom.Pose
	Colour          *img.RGB
	// Hidden marks, by rows, the pixels that show something else.
	Hidden []bool
	// Patches are those that it may show.
	Patches []*Patch

	correction poseAdam
}

var sceneRates = Rates{Mean: 0.06, InverseDepth: 2e-4, Depth: 0.01, Rotation: 0.02, Scale: 0.04, Opacity: 0.03, Colour: 0.01}

// Scene optimises a whole static scene against its shots, so that any splat viewer draws it well.
// It moves, turns, splits and prunes the splats, gives them view-dependent colour, and allows for each shot's exposure and error of pose.
type Scene struct {
	Trainer
	Patches []*Patch
	Shots   []*Shot
	// Stepped, if not nil, is called after each step.
	Stepped func()

	photo Photo
}

// Fit takes so many steps against each shot, in a shuffled order that is the same every time. It stops early if ctx ends.
func (s *Scene) Fit(ctx context.Context, rounds int) {
	// The rates fall to lastShare. Each splitting adds a share of the splats.
	const lastShare, splitShare = 0.08, 0.1
	s.StructureWeight, s.Negligible = 0.03, 0.002
	for _, p := range s.Patches {
		if p.Splats.Harmonics == nil {
			p.Splats.Harmonics = make([]splat.Harmonics, len(p.Splats.Blocks))
		}
		p.restart()
	}
	random, splitting := rand.New(rand.NewPCG(1, 1)), []float64{0.15, 0.3, 0.45}
	for round := range rounds {
		if len(splitting) > 0 && float64(round) >= splitting[0]*float64(rounds) {
			s.splitAndPrune(splitShare)
			splitting = splitting[1:]
		}
		for n, i := range random.Perm(len(s.Shots)) {
			if ctx.Err() != nil {
				return
			}
			progress := (float64(round) + float64(n)/float64(len(s.Shots))) / float64(rounds)
			s.step(s.Shots[i], float32(math.Pow(lastShare, progress*progress)))
			if s.Stepped != nil {
				s.Stepped()
			}
		}
	}
	s.splitAndPrune(0)
}

func (p *Patch) restart() {
	blocks := len(p.Splats.Blocks)
	p.adam, p.pull, p.harmonicSquares = Adam{}, make([]splat.Lanes, blocks), make([]splat.Colours, blocks)
}

func (s *Scene) step(shot *Shot, share float32) {
	const nearM = 0.2
	view := raster.NewView(shot.Camera)
	view.NearM = nearM
	cameraFromScene := shot.correction.pose().Mul(shot.SceneFromCamera.Inverse())
	groups := make([]raster.Group, len(shot.Patches))
	for i, p := range shot.Patches {
		groups[i] = raster.Group{Splats: p.Splats, CameraFromSet: cameraFromScene.Mul(p.SceneFromSet)}
	}
	s.photo.set(shot)
	gradients := s.Gradients(view, groups, &s.photo)
	parallel.For(len(groups), func(_, i int) { shot.Patches[i].step(gradients[i].Blocks, groups[i].CameraFromSet.Inverse().T, share) })
	shot.correction.step(groups, gradients, float64(share))
}

func (p *Photo) set(shot *Shot) {
	width := shot.Camera.Width
	img.Reshape(width, shot.Camera.Height, &p.Colour.R, &p.Colour.G, &p.Colour.B, &p.Weight)
	p.Colour.Set(shot.Colour)
	parallel.Rows(shot.Camera.Height, func(y int) {
		row := p.Weight.Row(y)
		for x, hidden := range shot.Hidden[y*width:][:width] {
			if row[x] = 1; hidden {
				row[x] = 0
			}
		}
	})
}

// poseAdam is Adam for a camera's small error of pose: translation, then rotation.
type poseAdam struct{ value, first, second [6]float64 }

func (a *poseAdam) pose() geom.Pose {
	v := a.value
	return geom.Twist{Linear: geom.V(v[0], v[1], v[2]), Angular: geom.V(v[3], v[4], v[5])}.Exp()
}

// step also draws the correction towards zero, which keeps the scene in the frame of the given poses.
func (a *poseAdam) step(groups []raster.Group, gradients []raster.Gradient, share float64) {
	const rateM, rateRad, kept = 1e-3, 5e-5, 0.95
	var force, torque geom.Vec3
	for i, group := range groups {
		f := group.CameraFromSet.R.Apply(gradients[i].Pose.Linear)
		force, torque = force.Add(f), torque.Add(group.CameraFromSet.R.Apply(gradients[i].Pose.Angular)).Add(group.CameraFromSet.T.Cross(f))
	}
	for i, g := range [...]float64{force.X, force.Y, force.Z, torque.X, torque.Y, torque.Z} {
		a.first[i], a.second[i] = firstDecay*a.first[i]+(1-firstDecay)*g, max(secondDecay*a.second[i], g*g)
		rate := rateM
		if i >= 3 {
			rate = rateRad
		}
		a.value[i] = (1-(1-kept)*share)*a.value[i] - share*rate*a.first[i]/(math.Sqrt(a.second[i])+negligible)
	}
}
