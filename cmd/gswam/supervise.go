package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// supervise runs this command line, less its --respawn, again after each crash. An error of gswam's own exits with 1, and would only come again.
func supervise(ctx context.Context) error {
	const delay = 2 * time.Second
	runtime.LockOSThread() // The kernel ends the child with the thread that started it.
	program, err := os.Executable()
	if err != nil {
		return err
	}
	args := slices.DeleteFunc(slices.Clone(os.Args[1:]), func(arg string) bool { return strings.HasPrefix(arg, "--respawn") })
	for {
		child := exec.CommandContext(ctx, program, args...)
		// In a group of its own, it hears a terminal's Ctrl-C once, from here.
		child.Stdout, child.Stderr, child.SysProcAttr = os.Stdout, os.Stderr, &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
		child.Cancel = func() error { return child.Process.Signal(syscall.SIGTERM) }
		err := child.Run()
		switch state := child.ProcessState; {
		case state != nil && state.Success(), state == nil && ctx.Err() != nil:
			return nil
		case state == nil || ctx.Err() != nil:
			return fmt.Errorf("the nodes did not end cleanly: %w", err)
		case state.ExitCode() == 1:
			return errors.New("not starting again, as the error above would come again")
		}
		slog.Warn("the nodes have crashed; starting them again", "cause", err)
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(delay):
		}
	}
}
