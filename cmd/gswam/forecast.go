package main

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"gswam/internal/settings"
	"gswam/nodes/policy"
	"gswam/nodes/suite"
	"gswam/offline/replay"
	"gswam/offline/replay/actorlog"
)

func forecastCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "forecast TRACKS.jsonl",
		Short: "Run the policy alone on your own tracks",
		Long: "Read tracks in the form of actors.jsonl, from standard input if the name is -, and print\n" +
			"each line with its futures filled in before reading the next.",
		Example: "  gswam forecast tracks.jsonl > futures.jsonl\n  gswam forecast tracks.jsonl --set policy.learned=false",
		Args:    needInputs(cobra.ExactArgs(1), "one file of tracks"),
	}
	all := suite.DefaultSettings() // so that the file which serves the other commands serves this one
	settings.AddFlags(cmd.Flags(), &all)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := settings.Load(cmd.Flags(), &all); err != nil {
			return err
		}
		forecaster, err := policy.NewForecaster(all.Policy, slog.Default())
		if err != nil {
			return err
		}
		input := os.Stdin
		if args[0] != "-" {
			if input, err = os.Open(args[0]); err != nil {
				return fmt.Errorf("%w; give a file in the form of actors.jsonl", err)
			}
			defer input.Close()
		}
		output, warned := json.NewEncoder(cmd.OutOrStdout()), false
		for record, err := range actorlog.Read(input) {
			if err != nil {
				return fmt.Errorf("%s: %w", args[0], err)
			}
			if cmd.Context().Err() != nil {
				return replay.ErrInterrupted
			}
			for _, actor := range record.Actors {
				if _, known := actorlog.ClassOf(actor.Class); !known && !warned {
					slog.Warn("a class is taken as unknown; name it car, truck, bus, bicycle, motorcycle or pedestrian", "class", actor.Class)
					warned = true
				}
			}
			filled := actorlog.FromActions(record.Frame, record.Epoch, forecaster.Forecast(record.Tracks()))
			filled.StampS = record.StampS
			if err := output.Encode(filled); err != nil {
				return err
			}
		}
		return nil
	}
	return cmd
}
