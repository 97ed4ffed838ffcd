package world

import (
	"fmt"
	"math"
	"sync"

	"gswam/core/actors"
	"gswam/core/geom"
	"gswam/core/scene"
	"gswam/core/transport"
	"gswam/msgs"
)

// studio shares one painter, and its memory, among a node's forecasts.
type studio struct {
	sync.Mutex
	painter scene.Painter
	model   *transport.Model // nil for rigid actors
}

func (s *studio) loadModel(settings Settings) error {
	if !settings.Learned {
		return nil
	}
	network, err := transport.Load(settings.Weights)
	if err != nil {
		return fmt.Errorf("world.weights: %w", err)
	}
	s.model = &transport.Model{Network: network, MostActors: settings.LearnedActors}
	return nil
}

// Forecast is the map and the predictions after one frame. It stays as it is
// while the node moves on, and any goroutine may draw it.
type Forecast struct {
	Observation *msgs.Observation
	Actions     *msgs.ActorActions
	Snapshot    *scene.Snapshot
	Outlook     *scene.Outlook

	studio    *studio
	predicted sync.Map // of *scene.Picture, by horizon
}

// Stamp returns the time of the frame that lies horizon frames ahead.
func (f *Forecast) Stamp(horizon int) msgs.Time {
	return msgs.TimeFromNanos(f.Actions.Header.Stamp.Nanos() + int64(math.Round(1e9*f.aheadS(horizon))))
}

func (f *Forecast) aheadS(horizon int) float64 { return float64(horizon) * f.Outlook.FramePeriodS }

// Predicted returns what the camera is expected to see, horizon frames ahead.
func (f *Forecast) Predicted(horizon int) *scene.Picture {
	picture, drawn := f.predicted.Load(horizon)
	if !drawn {
		picture, _ = f.predicted.LoadOrStore(horizon, f.Draw(f.Outlook.Shot(f.aheadS(horizon))))
	}
	return picture.(*scene.Picture)
}

// Given returns the same prediction of the scene from another pose of the camera.
func (f *Forecast) Given(horizon int, worldFromCamera geom.Pose) *scene.Picture {
	shot := f.Outlook.Shot(f.aheadS(horizon))
	shot.WorldFromCamera = worldFromCamera
	return f.Draw(shot)
}

// Draw returns any shot of the map.
func (f *Forecast) Draw(shot scene.Shot) *scene.Picture {
	f.studio.Lock()
	defer f.studio.Unlock()
	snapshot := f.Snapshot
	if f.studio.model != nil {
		classes := map[uint32]actors.Class{}
		for _, actor := range f.Actions.Actors {
			classes[actor.ID] = actors.Class(actor.Classification)
		}
		snapshot = f.studio.model.Apply(snapshot, shot, classes)
	}
	return f.studio.painter.Draw(snapshot, shot)
}
