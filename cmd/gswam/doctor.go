package main

import (
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"gswam/core/simd"
	"gswam/cuda"
	"gswam/doctor"
	"gswam/nodes/ros"
)

func doctorCommand() *cobra.Command {
	var modelsDir string
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check this machine, and say what to do about anything missing",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			absolute, err := filepath.Abs(modelsDir)
			if err != nil {
				return err
			}
			return doctor.Print(cmd.OutOrStdout(), doctor.Examine(doctor.Machine{
				Root: os.DirFS("/"), Vectors: simd.Active, LibraryPath: os.Getenv("LD_LIBRARY_PATH"), ModelsDir: absolute, ROS: ros.Describe,
				GPU: cuda.Describe,
			}))
		},
	}
	cache, _ := os.UserCacheDir() // Without a home, the folder is looked for here.
	cmd.Flags().StringVar(&modelsDir, "models", filepath.Join(cache, "gswam", "models"), "look for models in `DIR`")
	return cmd
}
