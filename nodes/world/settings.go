package world

import (
	"fmt"

	"gswam/core/world/worldmodel"
	"gswam/cuda"
	"gswam/models/weights"
)

// Settings holds the world node's choices.
type Settings struct {
	Horizons    []int   `mapstructure:"horizons" flag:"horizons" live:"true" min:"1" max:"100" help:"How many frames ahead to draw."`
	MemoryMB    int     `mapstructure:"memory_mb" min:"64" max:"65536" help:"The most memory that the map's splats may take, in megabytes. The farthest leave first, for the map file if one is being recorded."`
	FineShare   float64 `mapstructure:"fine_share" min:"0" max:"1" quality:"1" help:"The share of each image, where it has most detail, that gets a splat for every pixel."`
	RefineSteps int     `mapstructure:"refine_steps" min:"0" max:"1000" quality:"24" help:"How many steps of optimisation against the images each frame's new splats get."`
	SceneSteps  int     `mapstructure:"scene_steps" min:"0" max:"1000" quality:"8" help:"How many steps of optimisation against recent keyframes the fused static scene gets at a time."`
	StartMap    string  `mapstructure:"start_map" flag:"map" help:"A saved map to start in. Once its place there is found, the node publishes the transform from map_frame to odometry's frame."`
	MapFrame    string  `mapstructure:"map_frame" help:"The name of the frame of start_map."`
	MapPath     string  `mapstructure:"map_path" help:"A file to record the whole map in. Empty for none."`
	SaveDir     string  `mapstructure:"save_dir" help:"The folder that the gswam/save_map service writes to."`

	Learned       bool   `mapstructure:"learned" quality:"true" help:"Bend and blur actors by the world model, beyond their rigid actions. Its shipped weights are for non-commercial use."`
	Weights       string `mapstructure:"weights" help:"A file from 'gswam train world' to use in place of the shipped weights, if learned is true."`
	LearnedActors int    `mapstructure:"learned_actors" min:"1" max:"128" quality:"32" help:"How many actors, the largest in the image first, the world model works on."`

	Planning `mapstructure:",squash"`
	Backend  cuda.Choice `mapstructure:",squash"`
}

// DefaultSettings returns the settings of the realtime preset.
func DefaultSettings() Settings {
	return Settings{
		Horizons: []int{1, 3}, MemoryMB: 192, FineShare: 0.3, SceneSteps: 1, MapFrame: "map", SaveDir: ".", LearnedActors: 4, Backend: cuda.DefaultChoice(),
		Planning: DefaultPlanning(),
	}
}

// worldModel returns the one that the settings ask for, or nil for rigid actors.
func (s Settings) worldModel() (*worldmodel.Model, error) {
	if !s.Learned {
		return nil, nil
	}
	network, err := weights.WorldModel(s.Weights)
	if err != nil {
		return nil, fmt.Errorf("world.weights: %w", err)
	}
	return &worldmodel.Model{Network: network, MostActors: s.LearnedActors}, nil
}
