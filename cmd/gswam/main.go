// Command gswam predicts where every actor will be and what the camera will see, live or from a recording.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
)

// commands lists what gswam does. Each lives in a file of its name.
func commands() []*cobra.Command {
	return []*cobra.Command{
		demoCommand(),
		runCommand(),
		evalCommand(),
		renderCommand(),
		exportCommand(),
		refineCommand(),
		benchCommand(),
		infoCommand(),
		convertCommand(),
		doctorCommand(),
		nodeCommand(),
		settingsCommand(),
		modelsCommand(),
		forecastCommand(),
		trainCommand(),
	}
}

func main() {
	// The first signal asks the command to finish its files; a second one kills it.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	if err := execute(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "gswam:", strings.ReplaceAll(strings.TrimSpace(err.Error()), "\n", "; "))
		os.Exit(1)
	}
}
