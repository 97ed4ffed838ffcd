// Package world keeps the 4D Gaussian map, and renders what the camera will see once the actors have taken their actions.
package world

import (
	"sync"

	"gswam/core/actor"
	"gswam/core/geom"
	"gswam/core/raster"
	"gswam/core/world/scene"
	"gswam/core/world/worldmodel"
)

// World is the map and its renderer. It is for one goroutine; its forecasts are for any.
type World struct {
	*scene.Map
	continuity continuity
	locator    locator

	mu       sync.Mutex // the forecasts share what follows, and so its memory
	renderer scene.Renderer
	surfacer *scene.Surfacer
	model    *worldmodel.Model
}

// New returns an empty world. Without a model actors stay rigid, and without a drawer the CPU renders.
func New(limits scene.Limits, model *worldmodel.Model, drawer raster.Drawer) *World {
	return &World{Map: scene.NewMap(limits), renderer: scene.Renderer{Drawer: drawer}, surfacer: scene.NewSurfacer(limits), model: model}
}

// Forecast is the map and the predicted trajectories after one frame. It stays as it is while the world moves on.
type Forecast struct {
	Snapshot   *scene.Snapshot
	Prediction *scene.Prediction
	Location   Location

	world     *World
	classes   map[uint32]actor.Class
	predicted sync.Map // of *scene.Rendering, by camera and horizon
}

// Forecast joins a prediction with the map, whose actors it moves to where o has them. It adds none of o's pixels.
func (w *World) Forecast(o *scene.Observation, prediction *scene.Prediction) *Forecast {
	f := &Forecast{Snapshot: w.Snapshot().Advanced(o), Prediction: prediction, world: w, classes: map[uint32]actor.Class{}}
	f.Location = w.locator.location(f.Snapshot, o.WorldFromCamera.T)
	for _, a := range o.Actors {
		f.classes[a.ID] = a.Class
	}
	return f
}

// AheadS returns the time until the frame that lies horizon frames ahead.
func (f *Forecast) AheadS(horizon int) float64 { return float64(horizon) * f.Prediction.FramePeriodS }

// Cameras lists the rig, the reference camera first. Only one that has been heard can be drawn.
func (f *Forecast) Cameras() []scene.RigCamera { return f.Prediction.Cameras() }

// Request returns the render request for a camera's image of the frame that lies horizon frames ahead, at that camera's own stamp.
func (f *Forecast) Request(camera, horizon int) scene.Request {
	return f.Prediction.RequestFor(camera, f.AheadS(horizon)+f.Cameras()[camera].OffsetS)
}

// Predicted is PredictedFor the reference camera.
func (f *Forecast) Predicted(horizon int) *scene.Rendering { return f.PredictedFor(0, horizon) }

// PredictedFor returns what a camera is expected to see, horizon frames ahead. It is drawn only once.
func (f *Forecast) PredictedFor(camera, horizon int) *scene.Rendering {
	key := [2]int{camera, horizon}
	rendering, done := f.predicted.Load(key)
	if !done {
		rendering, _ = f.predicted.LoadOrStore(key, f.Render(f.Request(camera, horizon)))
	}
	return rendering.(*scene.Rendering)
}

// Given is GivenFor the reference camera.
func (f *Forecast) Given(horizon int, worldFromCamera geom.Pose) *scene.Rendering {
	return f.GivenFor(0, horizon, worldFromCamera)
}

// GivenFor returns the same prediction of the scene as PredictedFor, from another pose of that camera.
func (f *Forecast) GivenFor(camera, horizon int, worldFromCamera geom.Pose) *scene.Rendering {
	request := f.Request(camera, horizon)
	request.WorldFromCamera = worldFromCamera
	return f.Render(request)
}

// Whole returns the snapshot with every camera's surface, watched or not.
func (f *Forecast) Whole() *scene.Snapshot {
	f.world.mu.Lock()
	defer f.world.mu.Unlock()
	snapshot := f.Snapshot
	for _, deferred := range snapshot.Deferred {
		snapshot = f.world.surfacer.Add(snapshot, deferred)
	}
	return snapshot
}

// Render moves the actors' Gaussians (4DGS-WAM, eq. 5), and draws them with the static ones.
func (f *Forecast) Render(request scene.Request) *scene.Rendering {
	w, snapshot := f.world, f.Snapshot
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, deferred := range snapshot.Deferred {
		if deferred.Camera() == request.CameraIndex {
			snapshot = w.surfacer.Add(snapshot, deferred)
		}
	}
	if w.model != nil {
		snapshot = w.model.Apply(snapshot, request, f.classes)
	}
	return w.renderer.Render(snapshot, request)
}
