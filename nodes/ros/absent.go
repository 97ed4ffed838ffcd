//go:build !ros

package ros

import "errors"

var errAbsent = errors.New("this binary was built without ROS 2: source your ROS 2 installation, " +
	"run `colcon build` in a workspace that holds this repository, and use `ros2 run gswam gswam` (docs/ros.md)")

// Open fails, as this binary has no ROS.
func Open([]string) (Process, error) { return nil, errAbsent }

// Describe fails, as this binary has no ROS.
func Describe() (string, error) { return "", errAbsent }
