package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"gswam/bags"
)

func convertCommand() *cobra.Command {
	var options bags.Options
	var raw, overwrite bool
	cmd := &cobra.Command{
		Use:   "convert INPUT OUT.mcap",
		Short: "Rewrite a recording as a ROS 2 bag",
		Long: `Rewrite a recording as a ROS 2 bag in one MCAP file.

Every topic is kept. With --raw, or a flag that chooses frames, cameras or a lens,
only what gswam reads is kept (cameras, TF and odometry), under its own topic names.`,
		Args: needInputs(cobra.ExactArgs(2), "a recording and the bag to write"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := checkNewBag(args[1], overwrite); err != nil {
				return err
			}
			count, err := bags.Convert(cmd.Context(), args[0], args[1], options, raw)
			if err == nil {
				_, err = fmt.Fprintf(cmd.OutOrStdout(), "Wrote %d messages to %s\n", count, args[1])
			}
			return err
		},
	}
	options.AddFlags(cmd.Flags())
	cmd.Flags().BoolVar(&raw, "raw", false, "decompress JPEG and PNG images")
	cmd.Flags().BoolVar(&overwrite, "overwrite", false, "replace OUT.mcap if it exists")
	return cmd
}

// checkNewBag keeps a slip of the arguments from destroying a recording.
func checkNewBag(output string, overwrite bool) error {
	if filepath.Ext(output) != ".mcap" {
		return fmt.Errorf("the output %s must end in .mcap; the input comes first", output)
	}
	if _, err := os.Stat(output); err == nil && !overwrite {
		return fmt.Errorf("%s exists; choose another name, or pass --overwrite", output)
	}
	return nil
}
