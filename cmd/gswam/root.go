package main

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"os"
	"runtime/debug"
	"runtime/pprof"

	"github.com/spf13/cobra"
)

// execute runs the command that the process's arguments name.
func execute(ctx context.Context) error {
	log.SetFlags(0)
	slog.SetLogLoggerLevel(slog.LevelWarn)
	// The heap is a few large arrays without pointers, so collecting it often costs little, and Go's default would double it.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(25)
	}
	var profilePath string
	root := &cobra.Command{
		Use:                "gswam",
		Short:              "Predict where every actor will be, and what the camera will see",
		Version:            version(),
		SilenceUsage:       true,
		SilenceErrors:      true,
		DisableSuggestions: true, // they take several lines
		PersistentPreRunE:  func(*cobra.Command, []string) error { return startProfile(profilePath) },
	}
	root.PersistentFlags().StringVar(&profilePath, "cpuprofile", "", "write a CPU profile to `FILE`, for go tool pprof")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see '%s --help'", err, cmd.CommandPath())
	})
	root.AddCommand(commands()...)
	defer pprof.StopCPUProfile()
	return root.ExecuteContext(ctx)
}

// needInputs is cobra's check of the count of arguments, with a message that says what is wanted.
func needInputs(count cobra.PositionalArgs, wanted string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if count(cmd, args) != nil {
			return fmt.Errorf("%s takes %s, not %d; see '%s --help'", cmd.Name(), wanted, len(args), cmd.CommandPath())
		}
		return nil
	}
}

func startProfile(path string) error {
	if path == "" {
		return nil
	}
	file, err := os.Create(path)
	if err != nil {
		return fmt.Errorf("%w; give --cpuprofile a writable path", err)
	}
	return pprof.StartCPUProfile(file)
}

// version returns what the Go toolchain recorded: a tag, or the commit's date and hash.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return "unknown"
}
