package main

import (
	"github.com/spf13/cobra"

	"gswam/bags"
	"gswam/offline/eval"
	"gswam/offline/replay"
	"gswam/offline/street"
)

func demoCommand() *cobra.Command {
	const demoFrames = 60
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Run the suite on a generated street and write the report",
		Args:  needInputs(cobra.NoArgs, "no argument"),
	}
	job := addReplayFlags(cmd, "out/demo")
	frames := bags.Range{End: demoFrames}
	cmd.Flags().Var(&frames, "frames", "drive from frame A up to but not including B; the street has no end")
	surround := cmd.Flags().Bool("surround", false, "drive with six cameras that look all round, in place of one stereo pair")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if job.Out == "" {
			return errNoOut
		}
		if frames.End == 0 {
			frames.End = frames.First + demoFrames
		}
		s := street.New(street.DefaultOptions())
		if job.Input = replay.FromStreet(s, frames); *surround {
			job.Input = replay.FromStreetRig(s, demoRig(), frames)
		}
		return job.Out.WhileLocked(func() error {
			summary, err := eval.Evaluate(cmd.Context(), eval.Job{Job: *job})
			if err == nil {
				printSummary(cmd, summary, job.Out)
			}
			return err
		})
	}
	return cmd
}

// demoRig has a stereo pair in front, so that it finds actors without a detector.
func demoRig() []street.Camera {
	const widthPx, baselineM = 560, 0.54
	cameras := street.Surround(widthPx)
	front := &cameras[0]
	front.Camera, front.BaselineM = front.Resized(3*widthPx/2, 3*front.Height/2), baselineM
	return cameras
}
