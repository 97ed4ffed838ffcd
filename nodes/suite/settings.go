// Package suite puts the nodes together: their settings as one tree, and their life as ROS 2 nodes.
package suite

//go:generate sh -c "go run ../../cmd/gswam settings > ../../launch/config/gswam.yaml"

import (
	"gswam/nodes/outputs"
	"gswam/nodes/perception"
	"gswam/nodes/policy"
	"gswam/nodes/world"
)

// Settings holds the settings of every node, under the name of the ROS node that has them as parameters.
type Settings struct {
	Perception perception.Settings `mapstructure:"perception"`
	Transport  Transport           `mapstructure:"perception"`
	Policy     policy.Settings     `mapstructure:"policy"`
	Outputs    outputs.Settings    `mapstructure:"policy"`
	World      world.Settings      `mapstructure:"world"`
}

// Transport holds the choices that matter only over ROS 2.
type Transport struct {
	CameraReliability string `mapstructure:"camera.reliability" oneof:"auto best_effort reliable" help:"QoS of the image subscriptions. best_effort hears every camera but may lose large images; reliable hears nothing from a best-effort camera; auto is best effort unless the camera is reliable."`
}

// DefaultSettings returns the defaults of every node.
func DefaultSettings() Settings {
	return Settings{perception.DefaultSettings(), Transport{"auto"}, policy.DefaultSettings(), outputs.DefaultSettings(), world.DefaultSettings()}
}
