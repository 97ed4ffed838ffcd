package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"gswam/internal/settings"
	"gswam/nodes/suite"
)

func nodeCommand() *cobra.Command {
	chosen := suite.DefaultSettings()
	var respawn bool
	cmd := &cobra.Command{
		Use:                "node perception|policy|world|all [flags] [--ros-args ...]",
		Short:              "Run live as ROS 2 nodes",
		Example:            "  ros2 run gswam gswam node all --ros-args -r left/image:=/camera/left/image_rect -p output_frame:=map",
		DisableFlagParsing: true, // What follows --ros-args is rcl's to parse.
		RunE: func(cmd *cobra.Command, args []string) error {
			flags, end := cmd.Flags(), slices.Index(append(slices.Clip(args), "--ros-args"), "--ros-args")
			if err := flags.Parse(args[:end]); err != nil {
				return fmt.Errorf("%w; ROS's arguments go after --ros-args", err)
			}
			if flags.Changed("help") {
				return cmd.Help()
			}
			if flags.NArg() != 1 {
				return errors.New("node takes one of perception, policy, world and all; ROS's arguments go after --ros-args")
			}
			// The root's own flags have only now been read.
			if err := errors.Join(settings.Load(flags, &chosen), cmd.Root().PersistentPreRunE(cmd, nil)); err != nil {
				return err
			}
			outliveReaders()
			if respawn {
				return supervise(cmd.Context())
			}
			return suite.Run(cmd.Context(), flags.Arg(0), chosen, args[end:])
		},
	}
	cmd.Flags().BoolVar(&respawn, "respawn", false, "start again after a crash, though not after an error in the settings")
	settings.AddFlags(cmd.Flags(), &chosen)
	return cmd
}
