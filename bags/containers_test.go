package bags

import (
	"bytes"
	"cmp"
	"database/sql"
	"encoding/binary"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"gswam/bags/mcap"
	"gswam/bags/record"
	"gswam/bags/ros1"
	"gswam/msgs"
)

func text(i int) string { return fmt.Sprintf("<message %03d>", i) }

// texts returns count messages 0.3 s apart, which makes several chunks.
func texts(count int) (entries []entry) {
	for i := range count {
		entries = append(entries, entry{"/text", int64(300 * i), &msgs.String{Data: text(i)}})
	}
	return entries
}

func sized(parts ...string) (out string) {
	for _, part := range parts {
		out += le32(len(part)) + part
	}
	return out
}

func le32(value int) string { return string(binary.LittleEndian.AppendUint32(nil, uint32(value))) }
func le64(value int) string { return string(binary.LittleEndian.AppendUint64(nil, uint64(value))) }

// ros1Chunk returns the records of one connection and its messages.
func ros1Chunk(definition string, messages ...string) string {
	chunk := sized(sized("op=\x07", "conn="+le32(0), "topic=/text"), sized("type=std_msgs/String", "message_definition="+definition))
	for i, message := range messages {
		chunk += sized(sized("op=\x02", "conn="+le32(0), "time="+le32(i)+le32(0)), message)
	}
	return chunk
}

// killedROS1 returns a bag as a killed recorder leaves it: no index, and its chunk's sizes not filled in.
func killedROS1(compression, stored string) []byte {
	return []byte(ros1.Magic + sized(sized("op=\x03", "index_pos="+le64(0)), "") + sized(sized("op=\x05", "compression="+compression, "size="+le32(0)), "") + stored)
}

func ros1Texts(count int) string {
	var messages []string
	for i := range count {
		messages = append(messages, sized(text(i)))
	}
	return ros1Chunk("string data", messages...)
}

func mcapRecord(op byte, content string) string { return string(op) + le64(len(content)) + content }

// mcapChunk returns a chunk without a checksum.
func mcapChunk(compression string, inflatedBytes int, stored string) string {
	return mcapRecord(6, le64(0)+le64(0)+le64(inflatedBytes)+le32(0)+sized(compression)+le64(len(stored))+stored)
}

// looseMCAP returns the records of count messages, without chunks.
func looseMCAP(count int) string {
	records := mcapRecord(3, "\x01\x00"+sized("std_msgs/msg/String", "", "")) + mcapRecord(4, "\x00\x00\x01\x00"+sized("/text", "cdr", ""))
	for i, e := range texts(count) {
		records += mcapRecord(5, "\x00\x00"+le32(0)+le64(i)+le64(i)+string(msgs.Marshal(e.value)))
	}
	return records
}

func zstdOf(data string) string {
	encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))
	return string(encoder.EncodeAll([]byte(data), nil))
}

func lz4Of(data string) string {
	var out strings.Builder
	encoder := lz4.NewWriter(&out)
	_, _ = io.WriteString(encoder, data)
	_ = encoder.Close()
	return out.String()
}

func wantTexts(t *testing.T, records []record.Record, count int) {
	t.Helper()
	if len(records) != count {
		t.Fatalf("read %d messages, want %d", len(records), count)
	}
	for i, r := range records {
		if got := must(Decode(r))(t).(*msgs.String).Data; !strings.HasPrefix(got, text(i)) {
			t.Fatalf("message %d is %.20q", i, got)
		}
	}
}

func TestAFileCutAnywhereGivesEveryWholeMessage(t *testing.T) {
	const count = 9
	for name, c := range map[string]struct {
		file       []byte
		terminator string
	}{
		"chunked":   {mcapBytes(t, texts(count)...), "\x00"},
		"unchunked": {[]byte(mcap.Magic + looseMCAP(count)), "\x00"},
		"ROS 1":     {killedROS1("none", ros1Texts(count)), ""},
	} {
		t.Run(name, func(t *testing.T) {
			folder := t.TempDir()
			for end := len(ros1.Magic); end <= len(c.file); end++ {
				whole := 0
				for bytes.Contains(c.file[:end], []byte(text(whole)+c.terminator)) {
					whole++
				}
				records, warnings, err := readAll(writeFile(t, folder, "cut", c.file[:end]))
				if err != nil || whole < count && !strings.Contains(warnings, "not finished") {
					t.Fatalf("cut at %d: %v, with the warnings %q", end, err, warnings)
				}
				wantTexts(t, records, whole)
			}
		})
	}
}

func TestKilledRecordings(t *testing.T) {
	start, _, _ := strings.Cut(string(mcapBytes(t, texts(12)...)), text(7))
	for name, c := range map[string]struct {
		file  string
		count int
	}{
		"an unfinished lz4 chunk":  {string(killedROS1("lz4", lz4Of(ros1Texts(5))[:len(lz4Of(ros1Texts(5)))-8])), 5},
		"zeros after a power cut":  {start + string(make([]byte, 4096)), 5},
		"a zstd chunk, no summary": {mcap.Magic + mcapChunk("zstd", len(looseMCAP(3)), zstdOf(looseMCAP(3))), 3},
	} {
		t.Run(name, func(t *testing.T) {
			records, warnings, err := readAll(writeFile(t, t.TempDir(), "bag", c.file))
			if wantTexts(t, records, c.count); err != nil || !strings.Contains(warnings, "not finished") {
				t.Errorf("got %v, with the warnings %q", err, warnings)
			}
		})
	}
}

func TestAWriterThatIsNeverClosedLeavesItsChunks(t *testing.T) {
	var file bytes.Buffer
	bag := mcap.NewWriter(&file)
	for _, e := range texts(12) {
		check(t, bag.Write(e.topic, e.millis*1e6, e.value))
	}
	records, _, err := readAll(writeFile(t, t.TempDir(), "bag", file.Bytes()))
	check(t, err)
	wantTexts(t, records, 10)
}

// sqliteBag records count messages of 10 kB in the first rosbag2 schema, and leaves the database open.
func sqliteBag(t *testing.T, path, journal string, count int) *sql.DB {
	db := must(sql.Open("sqlite", path))(t)
	t.Cleanup(func() { db.Close() })
	must(db.Exec(`PRAGMA journal_mode=` + journal + `; PRAGMA synchronous=OFF;
		CREATE TABLE topics(id INTEGER PRIMARY KEY, name TEXT, type TEXT, serialization_format TEXT);
		CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id INTEGER, timestamp INTEGER, data BLOB);
		INSERT INTO topics VALUES(1, '/text', 'std_msgs/msg/String', 'cdr')`))(t)
	for i := range count {
		must(db.Exec("INSERT INTO messages VALUES(NULL, 1, ?, ?)", i, msgs.Marshal(&msgs.String{Data: text(i) + strings.Repeat(".", 10_000)})))(t)
	}
	return db
}

func TestKilledSQLite(t *testing.T) {
	live, killed := t.TempDir(), filepath.Join(t.TempDir(), "a bag?#%")
	sqliteBag(t, filepath.Join(live, "bag_0.db3"), "WAL", 20)
	for _, name := range []string{"bag_0.db3", "bag_0.db3-wal"} {
		writeFile(t, killed, name, must(os.ReadFile(filepath.Join(live, name)))(t))
	}
	records, warnings, err := readAll(killed)
	if wantTexts(t, records, 20); err != nil || !strings.Contains(warnings, "metadata.yaml") {
		t.Errorf("with a write-ahead log: %v, with the warnings %q", err, warnings)
	}

	path := filepath.Join(live, "cut.db3")
	check(t, sqliteBag(t, path, "MEMORY", 40).Close())
	whole := must(os.ReadFile(path))(t)
	records, warnings, err = readAll(writeFile(t, live, "cut.db3", whole[:len(whole)/2]))
	if wantTexts(t, records, max(len(records), 17)); err != nil || !strings.Contains(warnings, "not finished") {
		t.Errorf("cut in half: %v, with the warnings %q", err, warnings)
	}
}

func TestAnOversizeSQLiteMessageCostsOnlyItsOwnTopic(t *testing.T) {
	path := filepath.Join(t.TempDir(), "bag.db3")
	must(sqliteBag(t, path, "OFF", 2).Exec(`INSERT INTO topics VALUES(2, '/world', 'big_msgs/msg/Map', 'cdr');
		INSERT INTO messages VALUES(NULL, 2, 0, zeroblob(?))`, record.MaxMessageBytes+1))(t)
	_, _, err := readAll(path)
	wantError(t, err, "over the limit of 128 MiB")
	recording := must(Open(path, Options{}))(t)
	defer recording.Close()
	if count, err := drain(t.Context(), recording.Records(recording.Topics[0]), func(record.Record) error { return nil }); count != 2 || err != nil {
		t.Errorf("read %d of the other topic's 2 messages: %v", count, err)
	}
}

func TestROS1MessagesInMCAP(t *testing.T) {
	file := mcap.Magic + mcapRecord(3, "\x01\x00"+sized("std_msgs/String", "ros1msg", "string data")) +
		mcapRecord(4, "\x00\x00\x01\x00"+sized("/text", "ros1", "")) + mcapRecord(5, "\x00\x00"+le32(0)+le64(0)+le64(0)+sized(text(0)))
	records, _, err := readAll(writeFile(t, t.TempDir(), "bag", file))
	check(t, err)
	wantTexts(t, records, 1)
}

func TestRecordsComeInTimeOrderWhateverTheFileOrder(t *testing.T) {
	for seed := range uint64(30) {
		random, entries := rand.New(rand.NewPCG(seed, 0)), texts(60)
		for i := range entries {
			entries[i].millis += random.Int64N(1 + 200*int64(seed))
			entries[i].topic += fmt.Sprint(random.IntN(3))
		}
		records, _, err := readAll(writeFile(t, t.TempDir(), "bag", mcapBytes(t, entries...)))
		check(t, err)
		slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(a.millis, b.millis) })
		if !slices.EqualFunc(records, entries, func(r record.Record, e entry) bool {
			return r.Topic.Name == e.topic && r.TimeNanos == e.millis*1e6 && bytes.Equal(r.Data, msgs.Marshal(e.value))
		}) {
			t.Fatalf("seed %d: the records differ from the sorted messages", seed)
		}
	}
}

func TestSplitBagFolders(t *testing.T) {
	folder, entries := t.TempDir(), texts(12)
	for i := range 11 {
		writeFile(t, folder, fmt.Sprintf("drive_%d.mcap", i), mcapBytes(t, entries[i]))
	}
	writeFile(t, folder, "drive_3.mcap.zstd", zstdOf(string(mcapBytes(t, entries[3]))))
	writeFile(t, folder, "drive_11.mcap.zstd", zstdOf(string(mcapBytes(t, entries[11]))))
	writeFile(t, folder, "drive_12.mcap", "")
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)
	records, _, err := readAll(folder)
	check(t, err)
	wantTexts(t, records, 12)
	if left := must(os.ReadDir(scratch))(t); len(left) > 0 {
		t.Errorf("temporary files remain: %v", left)
	}

	writeFile(t, folder, "other.mcap", mcapBytes(t))
	_, _, err = readAll(folder)
	wantError(t, err, "several bags", "other.mcap")

	metadata := "\ufeffrosbag2_bagfile_information:\r\n  relative_file_paths:\r\n    - drive/drive_0.mcap\r\n    - drive_1.mcap\r\n"
	writeFile(t, folder, "metadata.yaml", metadata)
	records, _, err = readAll(folder)
	check(t, err)
	wantTexts(t, records, 2)

	writeFile(t, folder, "metadata.yaml", metadata+"    - gone.mcap\r\n")
	_, _, err = readAll(folder)
	wantError(t, err, "lacks gone.mcap")
}

func TestDamageAndLimitsAreNamed(t *testing.T) {
	flipped := mcapBytes(t, texts(12)...)
	flipped[bytes.Index(flipped, []byte(text(6)))]++
	nested := "T0 a"
	for i := range 40 {
		nested += fmt.Sprintf("\n===\nMSG: std_msgs/T%d\nT%d a\nT%[2]d b", i, i+1)
	}
	crowd := looseMCAP(0) + strings.Repeat(mcapRecord(5, string(make([]byte, 22))), record.MaxSpanRecords+1)
	for want, file := range map[string]string{
		"over the limit of 1048576":     mcap.Magic + mcapChunk("zstd", len(crowd), zstdOf(crowd)),
		"checksum is wrong":             string(flipped),
		"over the limit of 256 MiB":     mcap.Magic + mcapChunk("zstd", 1<<40, zstdOf("small")),
		"none of zstd, lz4 and bz2":     mcap.Magic + mcapChunk("brotli", 5, "small"),
		"deeper than the limit of 32":   string(killedROS1("none", ros1Chunk(nested, ""))),
		"does not match its definition": string(killedROS1("none", ros1Chunk("Empty[] all\n===\nMSG: std_msgs/Empty\n", le32(1<<31)))),
		"not an MCAP, sqlite3 or ROS 1": "hello",
		"not a readable rosbag2":        "SQLite format 3\x00 and no more",
	} {
		_, _, err := readAll(writeFile(t, t.TempDir(), "bag", file))
		wantError(t, err, want)
	}
}

func FuzzBag(f *testing.F) {
	definition := "Header header\nuint8 A=1\nfloat64[2] v\nPart[] parts\n===\nMSG: std_msgs/Header\nuint32 seq\ntime stamp\n===\nMSG: std_msgs/Part\nstring[] s"
	chunk := sized(sized("op=\x05", "compression=none", "size="+le32(len(ros1Texts(2)))), ros1Texts(2))
	bagHeader := func(indexAt int) string {
		return ros1.Magic + sized(sized("op=\x03", "index_pos="+le64(indexAt), "chunk_count="+le32(1)), "")
	}
	chunkAt := len(bagHeader(0))
	f.Add([]byte(bagHeader(chunkAt+len(chunk)) + chunk + ros1Texts(0) + sized(sized("op=\x06", "chunk_pos="+le64(chunkAt)), le32(0)+le32(2))))
	f.Add(killedROS1("none", ros1Chunk(definition, string(make([]byte, 28))+le32(1)+le32(1)+sized("a"))))
	f.Add(killedROS1("lz4", lz4Of(ros1Texts(2))))
	f.Add([]byte(mcap.Magic + looseMCAP(2) + mcapChunk("", len(looseMCAP(2)), looseMCAP(2))))
	f.Add([]byte(mcap.Magic + mcapChunk("zstd", len(looseMCAP(2)), zstdOf(looseMCAP(2)))))
	unchecked := mcapBytes(f, texts(6)...)
	clear(unchecked[len(unchecked)-len(mcap.Magic)-4:][:4]) // the summary's checksum, which would turn every mutation away
	f.Add(unchecked)
	f.Fuzz(func(t *testing.T, data []byte) {
		open := mcap.Open
		if bytes.HasPrefix(data, []byte("#")) {
			open = ros1.Open
		}
		index, err := open(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))))
		if err != nil {
			return
		}
		ros1.Translate(index)
		for r, err := range index.Merge(func(*record.Topic) bool { return true }) {
			if err == nil && !slices.Contains(index.Topics, r.Topic) {
				t.Fatal("a record's topic is not in the index")
			}
		}
	})
}
