package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"gswam/bags"
	"gswam/internal/settings"
	"gswam/nodes/suite"
	"gswam/offline/replay"
	"gswam/offline/report"
)

// addReplayFlags returns the job that the flags common to run, eval and demo fill before the command runs.
func addReplayFlags(cmd *cobra.Command, defaultOut string) *replay.Job {
	job, flags := addJobFlags(cmd, defaultOut), cmd.Flags()
	flags.StringSliceVar(&job.Record, "record", replay.DefaultRecord, "the `TOPICS` of predictions.mcap: names, patterns with *, or all")
	flags.BoolVar(&job.NoMap, "no-map", false, "do not save map.gswam")
	return job
}

// addJobFlags is addReplayFlags for the output folder and the settings alone.
func addJobFlags(cmd *cobra.Command, defaultOut string) *replay.Job {
	job := &replay.Job{Settings: suite.DefaultSettings(), Log: slog.Default(), Progress: io.Discard}
	if term.IsTerminal(int(os.Stderr.Fd())) {
		job.Progress = os.Stderr
	}
	flags := cmd.Flags()
	flags.StringVar((*string)(&job.Out), "out", defaultOut, "write the results to `DIR`, in place of an earlier run's")
	settings.AddFlags(flags, &job.Settings)
	cmd.PreRunE = func(*cobra.Command, []string) error {
		outliveReaders()
		return settings.Load(flags, &job.Settings)
	}
	return job
}

var errNoOut = errors.New("there is nowhere to write the results; add --out DIR")

// withRecording calls use with the job's input set to the recording at path, and its output folder locked.
func withRecording(job replay.Job, path string, options bags.Options, use func(replay.Job) error) error {
	if job.Out == "" {
		return errNoOut
	}
	chosen := job.Settings.Perception.Camera
	options.BaseFrame, options.Mono, options.Calib = chosen.BaseFrame, options.Mono || chosen.Mono, cmp.Or(options.Calib, chosen.CalibrationFile)
	job.Settings.Perception.Camera.CalibrationFile = "" // the recording's reader applies it
	cameras, err := bags.OpenCameras(path, options)
	if err != nil {
		return err
	}
	defer cameras.Close()
	job.Input = replay.FromRecording(cameras, options.Sequence)
	return job.Out.WhileLocked(func() error { return use(job) })
}

// printSummary ends a replay that succeeded.
func printSummary(cmd *cobra.Command, summary *report.Summary, out replay.Folder) {
	fmt.Fprintf(cmd.OutOrStdout(), "%vReport: %s\n", summary, out.Path(replay.ReportFile))
}
