package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"gswam/offline/viewer"
)

func exportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export MAP (--frame N | --whole | --actor ID) --out FILE",
		Short: "Write a frame's splats, the whole static scene or an actor as a 3DGS PLY, SPZ or PCD file",
		Example: "  gswam export out/map.gswam --whole --out scene.ply\n" +
			"  gswam export out/map.gswam --actor 3 --out car.spz\n" +
			"  gswam export out/map.gswam --frame 12 --out frame12.ply",
		Args: needInputs(cobra.ExactArgs(1), "one map"),
	}
	flags := addViewFlags(cmd.Flags(), "the .ply, .spz or .pcd `FILE` to write")
	whole := cmd.Flags().Bool("whole", false, "write the static scene of the whole drive, each surface once")
	actor := cmd.Flags().Uint32("actor", 0, "write the actor with this `ID` alone, from every side that was seen, in its own frame")
	cmd.MarkFlagsMutuallyExclusive("whole", "actor")
	for _, name := range []string{"ahead", "move-actor", "remove-actor"} {
		cmd.MarkFlagsMutuallyExclusive("whole", name)
		cmd.MarkFlagsMutuallyExclusive("actor", name)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		scene, take, err := flags.open(args[0])
		if err != nil {
			return err
		}
		defer scene.Close()
		if err := viewer.CheckExportPath(flags.out); err != nil {
			return err
		}
		if err := scene.Check([]int{take.Frame}, &take.View); err != nil {
			return err
		}
		var count int
		what := fmt.Sprint("frame ", take.Frame)
		switch {
		case *whole:
			what = "the static scene"
			count, err = scene.ExportWhole(take.Frame, cmd.Flags().Changed("frame"), &take.View, flags.out)
		case cmd.Flags().Changed("actor"):
			what = fmt.Sprint("actor ", *actor)
			count, err = scene.ExportActor(*actor, take.Frame, &take.View, flags.out)
		default:
			count, err = scene.Export(take.Frame, &take.View, flags.out)
		}
		if err == nil {
			fmt.Fprintf(cmd.OutOrStdout(), "%s: %d splats of %s\n", flags.out, count, what)
		}
		return err
	}
	return cmd
}
