// Package browser lets a test use a page in Chromium as a person would, with a real mouse, fingers and keys.
//
// It speaks the DevTools protocol over a pipe, so it opens no socket.
package browser

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"

	"gswam/internal/testdata"
)

// patience is how long a test waits for anything, on a machine that may be busy.
const patience = time.Minute

// Browser is a running Chromium. Only one goroutine may use it at a time.
type Browser struct {
	commands, replies *os.File
	reader            *bufio.Reader
	lastID            int
}

type object = map[string]any

// Start runs Chromium until the test ends.
func Start(t *testing.T) *Browser {
	t.Helper()
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		testdata.Missing(t, "needs chromium on PATH")
	}
	cmd := exec.Command(chromium,
		"--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND", "--user-data-dir="+t.TempDir(), "--remote-debugging-pipe")
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox") // without which Chromium refuses to start as root
	}
	commandsIn, commands, err := os.Pipe()
	check(t, err)
	replies, repliesOut, err := os.Pipe()
	check(t, err)
	// Its helpers inherit the standard error, so waiting for that to close waits for them too.
	cmd.ExtraFiles, cmd.Stderr, cmd.WaitDelay = []*os.File{commandsIn, repliesOut}, io.Discard, patience
	check(t, errors.Join(cmd.Start(), commandsIn.Close(), repliesOut.Close()))
	t.Cleanup(func() {
		commands.Close() // which ends Chromium
		_ = cmd.Wait()
		replies.Close()
	})
	return &Browser{commands: commands, replies: replies, reader: bufio.NewReader(replies)}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// call sends a command, to a page's session or with "" to the browser, and decodes its result unless that is nil.
func (b *Browser) call(t *testing.T, session, method string, params object, result any) {
	t.Helper()
	b.lastID++
	command, err := json.Marshal(struct {
		ID      int    `json:"id"`
		Session string `json:"sessionId,omitempty"`
		Method  string `json:"method"`
		Params  object `json:"params,omitempty"`
	}{b.lastID, session, method, params})
	check(t, err)
	_, err = b.commands.Write(append(command, 0))
	check(t, errors.Join(err, b.replies.SetReadDeadline(time.Now().Add(patience))))
	for {
		message, err := b.reader.ReadBytes(0)
		check(t, err)
		var reply struct {
			ID            int
			Result, Error json.RawMessage
		}
		check(t, json.Unmarshal(message[:len(message)-1], &reply))
		switch {
		case reply.ID != b.lastID:
			continue
		case reply.Error != nil:
			t.Fatalf("%s: %s", method, reply.Error)
		case result != nil:
			check(t, json.Unmarshal(reply.Result, result))
		}
		return
	}
}
