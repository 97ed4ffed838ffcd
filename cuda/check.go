package cuda

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"gswam/core/geom"
	"gswam/core/img"
	"gswam/core/raster"
	"gswam/core/splat"
	"gswam/core/stereo"
	"gswam/cuda/internal/driver"
)

// leastAgreementDB is what Check asks of an image. One pixel in its images that is off by 0.02 falls short.
const leastAgreementDB = 70

// Check draws two small images and matches a small stereo pair, on the GPU and on the
// CPU, and returns an error unless they agree. It runs every kernel that the nodes use.
func (d *Device) Check() error {
	var l launch
	var s Searcher
	return d.context.Do(func(q *driver.Queue) {
		defer l.release(q)
		defer s.release(q)
		checkDrawing(q, &l)
		checkSearch(q, &s)
	})
}

func checkDrawing(q *driver.Queue, l *launch) {
	jobs := checkJobs()
	l.draw(q, jobs)
	for picture, job := range jobs {
		got := raster.NewImage(job.View.Camera)
		l.download(q, picture, got)
		new(raster.Renderer).DrawAll(job)
		if db := AgreementDB(got, job.Target); !(db >= leastAgreementDB) {
			q.Fail(fmt.Errorf("the GPU's test image is within %.1f dB of the CPU's, not %d", db, leastAgreementDB))
		}
	}
}

// checkJobs returns a street whose lists need merging, and one with large movers whose colour depends on the view.
func checkJobs() []raster.Job {
	camera := geom.Camera{Width: 75, Height: 43, Fx: 60, Fy: 57, Cx: 36.2, Cy: 20.7}
	random, movers := rand.New(rand.NewPCG(1, 1)), splat.RandomStreet(camera.Resized(10, 6), 40, 2)
	movers.Harmonics = make([]splat.Harmonics, len(movers.Blocks))
	for n := range movers.Blocks {
		movers.Blocks[n].VelocityX, movers.Blocks[n].Growth = movers.Blocks[n].R, movers.Blocks[n].G
		for term := range lanesOf(movers.Harmonics[n : n+1]) {
			for i := range splat.BlockSize {
				lanesOf(movers.Harmonics[n:])[term][i] = random.Float32()/4 - 0.125
			}
		}
	}
	dense := raster.Group{Splats: splat.RandomStreet(camera.Resized(300, 172), 20_000, 1), CameraFromSet: geom.Identity(), Owner: 1}
	sharp := raster.NewView(camera)
	sharp.LowPassPx2 = 0.05
	return []raster.Job{
		{Target: raster.NewImage(camera), View: sharp, Groups: []raster.Group{dense}},
		{Target: raster.NewImage(camera), View: raster.NewView(camera), Groups: []raster.Group{
			{Splats: splat.RandomStreet(camera, 1000, 3), CameraFromSet: geom.Identity()},
			{Splats: movers, CameraFromSet: geom.Pose{R: geom.Euler(0.1, 0.2, 0.3), T: geom.V(0, 0, -1)}, ElapsedS: 0.5, Owner: raster.MaxOwner},
		}},
	}
}

// checkSearch matches two strips, with ranges either side of where the kernel changes its layout.
func checkSearch(q *driver.Queue, s *Searcher) {
	var left, right, got, want *img.Plane
	img.NewPlanes(45, rules.StripRows+5, &left, &right, &got, &want)
	random := rand.New(rand.NewPCG(2, 2))
	for y := range left.Height {
		for x := range left.Width {
			right.Row(y)[x] = 100 + 90*random.Float32()
			left.Row(y)[x] = right.Row(y)[max(x-2-y/8-x/16, 0)] + 20*random.Float32()
		}
	}
	left.Extend()
	right.Extend()
	disparities := []int{stereo.MaxDisparityPx + 1, 21}
	s.search(q, got, left, right, disparities)
	if s.cpu.Search(want, left, right, disparities); !slices.Equal(got.Packed(), want.Packed()) {
		q.Fail(errors.New("the GPU's test disparity differs from the CPU's"))
	}
}
