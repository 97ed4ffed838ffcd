//go:build ros

package ros

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"gswam/msgs"
)

// throttle is the least time between two warnings with the same message.
const throttle = 5 * time.Second

// logging guards rcl's logging, which is not safe to call from two threads at once.
var logging sync.Mutex

func severity(level slog.Level) int {
	const slogStep, rosStep = slog.LevelWarn - slog.LevelInfo, msgs.LogWarn - msgs.LogInfo
	return msgs.LogInfo + rosStep*int(level/slogStep)
}

// logHandler writes each record as one line of text.
type logHandler struct {
	enabled func(slog.Level) bool
	write   func(slog.Level, string)
	attrs   []slog.Attr
	recent  *sync.Map // the messages of the warnings of the last throttle
}

func newLogHandler(enabled func(slog.Level) bool, write func(slog.Level, string)) logHandler {
	return logHandler{enabled: enabled, write: write, recent: &sync.Map{}}
}

func (h logHandler) Enabled(_ context.Context, level slog.Level) bool { return h.enabled(level) }

func (h logHandler) Handle(_ context.Context, record slog.Record) error {
	if message := record.Message; record.Level >= slog.LevelWarn {
		if _, repeated := h.recent.LoadOrStore(message, nil); repeated {
			return nil
		}
		time.AfterFunc(throttle, func() { h.recent.Delete(message) })
	}
	parts := []string{record.Message}
	for _, attr := range slices.AppendSeq(slices.Clip(h.attrs), record.Attrs) {
		parts = append(parts, fmt.Sprintf("%s: %v", attr.Key, attr.Value))
	}
	h.write(record.Level, strings.Join(parts, "; "))
	return nil
}

func (h logHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	h.attrs = slices.Concat(h.attrs, attrs)
	return h
}

// WithGroup changes nothing, as a ROS log line has no structure.
func (h logHandler) WithGroup(string) slog.Handler { return h }
