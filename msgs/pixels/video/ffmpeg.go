// Package video decodes H.264 and H.265 packets, and video files, with the user's ffmpeg.
package video

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"gswam/msgs"
	"gswam/msgs/pixels"
)

// ErrNoFFmpeg says how to get what decoding needs.
var ErrNoFFmpeg = errors.New("decoding video needs the program ffmpeg, which is not on the PATH; install it, as with 'sudo apt install ffmpeg'")

// command returns a run of ffmpeg that reads nothing but files and pipes.
func command(arguments ...string) (*exec.Cmd, *lastLine, error) {
	path, err := exec.LookPath("ffmpeg")
	if err != nil {
		return nil, nil, ErrNoFFmpeg
	}
	cmd, complaints := exec.Command(path, slices.Concat([]string{"-nostdin", "-v", "error", "-protocol_whitelist", "file,pipe"}, arguments)...), new(lastLine)
	cmd.Stderr, cmd.SysProcAttr = complaints, &syscall.SysProcAttr{Setpgid: true} // Ctrl-C is for gswam, whose pipes then close
	return cmd, complaints, nil
}

// everyFrameOption is the one that keeps ffmpeg from repeating or dropping frames. Version 5.1 renamed it.
var everyFrameOption = sync.OnceValue(func() string {
	if exec.Command("ffmpeg", "-fps_mode", "passthrough", "-version").Run() != nil {
		return "-vsync"
	}
	return "-fps_mode"
})

// lastLine keeps the end of what is written to it.
type lastLine struct{ text string }

func (l *lastLine) Write(data []byte) (int, error) {
	const most = 300
	l.text += string(data)
	l.text = l.text[max(0, len(l.text)-most):]
	return len(data), nil
}

func (l *lastLine) explain(err error) error {
	text := strings.TrimSpace(l.text)
	return fmt.Errorf("ffmpeg failed (%w): %q", err, text[strings.LastIndex(text, "\n")+1:])
}

// process is a running ffmpeg that gives pictures with their times.
type process struct {
	cmd        *exec.Cmd
	complaints *lastLine
	pictures   *bufio.Reader
	timesPipe  *os.File
	times      *bufio.Scanner
	input      io.WriteCloser
}

// start runs ffmpeg on the input that the arguments describe. filter comes before the pictures are taken.
func start(filter string, input ...string) (p *process, err error) {
	// The metadata filters print each picture's time to a pipe of its own. The muxer then gets times that always rise.
	filter += "settb=1/1000000,metadata=mode=add:key=k:value=1,metadata=mode=print:file=/dev/fd/3:direct=1,setpts=N/TB"
	p = new(process)
	p.cmd, p.complaints, err = command(slices.Concat(input, []string{
		"-map", "0:v:0", "-vf", filter, everyFrameOption(), "passthrough", "-threads", "1", "-flush_packets", "1", "-pix_fmt", "rgb24", "-c:v", "ppm", "-f", "image2pipe", "pipe:1",
	})...)
	if err != nil {
		return nil, err
	}
	timesPipe, theirs, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	p.cmd.ExtraFiles = []*os.File{theirs}
	pictures, outErr := p.cmd.StdoutPipe()
	if p.input, err = p.cmd.StdinPipe(); err == nil && outErr == nil {
		err = p.cmd.Start()
	}
	if err = errors.Join(err, outErr); err != nil {
		return nil, errors.Join(err, timesPipe.Close())
	}
	p.pictures, p.timesPipe, p.times = bufio.NewReader(pictures), timesPipe, bufio.NewScanner(timesPipe)
	return p, nil
}

// next returns the next picture and its time. At the end it stops ffmpeg, and returns io.EOF unless that failed.
func (p *process) next() (*msgs.Image, time.Duration, error) {
	picture, err := readPPM(p.pictures)
	for err == nil && p.times.Scan() {
		var number, micros int64
		if _, unread := fmt.Sscanf(p.times.Text(), "frame:%d pts:%d", &number, &micros); unread == nil {
			return picture, time.Duration(micros) * time.Microsecond, nil
		} else if strings.HasPrefix(p.times.Text(), "frame:") {
			err = errors.New("a picture has no time")
		}
	}
	if !errors.Is(err, io.EOF) {
		p.stop()
		return nil, 0, fmt.Errorf("cannot read from ffmpeg: %w", errors.Join(err, p.times.Err()))
	}
	if err := errors.Join(p.cmd.Wait(), p.timesPipe.Close()); err != nil {
		return nil, 0, p.complaints.explain(err)
	}
	return nil, 0, io.EOF
}

// stop ends ffmpeg, if it has not ended.
func (p *process) stop() {
	_, _, _ = p.cmd.Process.Kill(), p.cmd.Wait(), p.timesPipe.Close()
}

func readPPM(in *bufio.Reader) (*msgs.Image, error) {
	var width, height int
	if _, err := in.Peek(1); err != nil {
		return nil, err
	}
	if _, err := fmt.Fscanf(in, "P6\n%d %d\n255\n", &width, &height); err != nil {
		return nil, fmt.Errorf("a picture's header is damaged: %v", err) //nolint:errorlint // An early end is no ordinary one.
	}
	if err := pixels.CheckSize(width, height); err != nil {
		return nil, err
	}
	m := &msgs.Image{Width: uint32(width), Height: uint32(height), Encoding: "rgb8", Step: uint32(3 * width), Data: make([]byte, 3*width*height)}
	_, err := io.ReadFull(in, m.Data)
	return m, err
}
