package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"gswam/bags"
	"gswam/offline/replay"
)

func refineCommand() *cobra.Command {
	const defaultSteps, mostSteps = 20, 10000
	cmd := &cobra.Command{
		Use:     "refine MAP INPUT --out DIR",
		Short:   "Optimise a saved map against the recording that made it",
		Long:    "Optimise a saved map against the recording that made it, and write map.gswam and frames/past.",
		Example: "  gswam refine out/map.gswam drive.mcap --out refined",
		Args:    needInputs(cobra.ExactArgs(2), "a map and a recording"),
	}
	job := addJobFlags(cmd, "")
	var options bags.Options
	options.AddFlags(cmd.Flags())
	steps := cmd.Flags().Int("steps", defaultSteps, "the `NUMBER` of steps of the static scene's optimisation for each image")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *steps < 1 || *steps > mostSteps {
			return fmt.Errorf("--steps is %d; give 1 to %d", *steps, mostSteps)
		}
		err := withRecording(*job, args[1], options, func(job replay.Job) error {
			if err := replay.Refine(cmd.Context(), job, args[0], *steps); err != nil {
				return err
			}
			return replay.Redraw(cmd.Context(), job, func(int, *replay.Rendering) error { return nil })
		})
		if err == nil {
			fmt.Fprintf(cmd.OutOrStdout(), "Map: %s\n", job.Out.Path(replay.MapFile))
		}
		return err
	}
	return cmd
}
