// Package bags opens recordings of every supported kind and streams their messages in time order.
//
// Open gives every topic as it was recorded. OpenCameras finds the cameras, and gives what the nodes subscribe to.
package bags

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"log/slog"
	"os"
	"slices"
	"strings"

	"gswam/bags/folder"
	"gswam/bags/record"
	"gswam/msgs"
	"gswam/msgs/pixels/video"
)

// Recording is an opened bag or folder of images. One iteration may run at a time.
type Recording struct {
	Path   string
	Format string          // in words, such as "ROS 2 bag (MCAP)"
	Topics []*record.Topic // sorted by name, with their counts over all files

	files  []string
	open   *bagFile // only one is open at a time, as a compressed one takes disk space
	images *folder.Folder
	log    *slog.Logger
}

// Open indexes the bag file, bag folder or image folder at path. Only an image folder applies the options that choose cameras and frames.
func Open(path string, options Options) (*Recording, error) {
	about, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("cannot open the recording (%w); name a bag, a video, a KITTI drive or a folder of images", err)
	}
	r := &Recording{Path: path, files: []string{path}, log: options.log()}
	if about.IsDir() {
		if r.files, err = bagFiles(path, r.log); err != nil {
			return nil, err
		}
	}
	if len(r.files) == 0 {
		r.images, err = folder.Open(path, folder.Options{Sequence: options.Sequence, Calib: options.Calib, Mono: options.Mono, Keep: options.Frames.Has, Log: r.log})
		if err != nil {
			return nil, err
		}
		r.Format = r.images.Format
		r.addTopics(r.images.Topics)
		return r, nil
	}
	if options.Sequence != "" {
		return nil, fmt.Errorf("%s is a bag, not a KITTI tracking folder; leave out --sequence", path)
	}
	for i, name := range r.files {
		file, err := r.file(name)
		if err != nil && i > 0 && i == len(r.files)-1 && isStub(name) {
			r.log.Warn("the bag's last file holds nothing whole, as when the recorder is killed", "file", name)
			r.files = r.files[:i]
			break
		} else if err != nil {
			return nil, err
		}
		if file.Truncated {
			r.log.Warn("the recording was not finished; reading everything whole in it", "file", name)
		}
		if is, timed := video.IsFile(name); is && !timed {
			r.log.Warn("a bare video stream holds no times, so its rate may be ffmpeg's guess, by which all speeds are scaled; if that is wrong, wrap it: ffmpeg -r RATE -i IN -c copy OUT.mp4")
		}
		r.Format = file.format
		r.addTopics(file.Topics)
	}
	return r, nil
}

// isStub reports whether a file is so small that its recorder had only just made it.
func isStub(path string) bool {
	about, err := os.Stat(path)
	return err == nil && about.Size() <= 4096
}

func (r *Recording) addTopics(topics []*record.Topic) {
	for _, topic := range topics {
		r.Topics = append(r.Topics, new(*topic))
	}
	order := func(a, b *record.Topic) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.Type, b.Type))
	}
	slices.SortStableFunc(r.Topics, order)
	merged := r.Topics[:0]
	for _, topic := range r.Topics {
		if last := len(merged) - 1; last >= 0 && order(merged[last], topic) == 0 {
			merged[last].Count += topic.Count
		} else {
			merged = append(merged, topic)
		}
	}
	r.Topics = merged
}

// file makes the named file the open one.
func (r *Recording) file(name string) (*bagFile, error) {
	if r.open != nil && r.open.path == name {
		return r.open, nil
	}
	err := r.Close()
	if err == nil {
		r.open, err = openBagFile(name)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return r.open, nil
}

// Close releases the open file.
func (r *Recording) Close() error {
	file := r.open
	if r.open = nil; file == nil {
		return nil
	}
	return file.close()
}

// Records yields the records of the given topics, which are among r.Topics, in time order. An error ends it.
func (r *Recording) Records(topics ...*record.Topic) iter.Seq2[record.Record, error] {
	chosen := map[[2]string]*record.Topic{}
	for _, topic := range topics {
		chosen[[2]string{topic.Name, topic.Type}] = topic
	}
	return func(yield func(record.Record, error) bool) {
		stream := func(name string, index *record.Index) bool {
			own := map[*record.Topic]*record.Topic{}
			for _, topic := range index.Topics {
				own[topic] = chosen[[2]string{topic.Name, topic.Type}]
			}
			for m, err := range index.Merge(func(topic *record.Topic) bool { return own[topic] != nil }) {
				if m.Topic = own[m.Topic]; err == nil {
					m.Data, err = payload(m.Data)
				}
				if err != nil && name != "" {
					err = fmt.Errorf("%s: %w", name, err)
				}
				if !yield(m, err) || err != nil {
					return false
				}
			}
			return true
		}
		if r.images != nil {
			stream("", &r.images.Index) // its errors name their own files
		}
		for _, name := range r.files {
			file, err := r.file(name)
			if err != nil {
				yield(record.Record{}, err)
				return
			}
			if !stream(name, file.Index) {
				return
			}
		}
	}
}

// payload undoes rosbag2's compression of single messages. No CDR starts as zstd does, so this needs no metadata.
func payload(data []byte) (_ []byte, err error) {
	if bytes.HasPrefix(data, []byte(zstdMagic)) {
		data, err = record.Inflate("zstd", data, record.MaxMessageBytes+1)
	}
	return data, cmp.Or(err, record.CheckSize("message", uint64(len(data)), record.MaxMessageBytes))
}

// Decode returns the message in a record.
func Decode(r record.Record) (msgs.Message, error) {
	message := msgs.New(r.Topic.Type)
	if message == nil {
		return nil, fmt.Errorf("topic %q has the unknown type %q", r.Topic.Name, r.Topic.Type)
	}
	if err := msgs.Unmarshal(r.Data, message); err != nil {
		return nil, fmt.Errorf("a message on %q is damaged: %w", r.Topic.Name, err)
	}
	return message, nil
}
