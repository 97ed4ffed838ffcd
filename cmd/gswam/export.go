package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
)

func exportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export MAP --frame N --out PLY",
		Short: "Write the splats drawn for a frame as a standard 3DGS PLY file",
		Args:  needInputs(cobra.ExactArgs(1), "one map"),
	}
	flags := addViewFlags(cmd.Flags(), "the .ply `FILE` to write")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		scene, take, err := flags.open(args[0])
		if err != nil {
			return err
		}
		defer scene.Close()
		if !strings.EqualFold(filepath.Ext(flags.out), ".ply") {
			return fmt.Errorf("%s is not named as a PLY file; give --out a name that ends in .ply", flags.out)
		}
		if err := scene.Check([]int{take.Frame}, &take.View); err != nil {
			return err
		}
		count, err := scene.Export(take.Frame, &take.View, flags.out)
		if err == nil {
			fmt.Fprintf(cmd.OutOrStdout(), "%s: %d splats of frame %d\n", flags.out, count, take.Frame)
		}
		return err
	}
	return cmd
}
