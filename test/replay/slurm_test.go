package replay

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"gswam/internal/testdata"
	"gswam/offline/eval"
)

// killOneTask submits three shards, kills the first in the middle of its recording, and submits the same again.
// That task is stopped first, so that it cannot finish while scancel is on its way.
const killOneTask = `
set -euo pipefail
cat >gswam <<'END'
#!/bin/sh
echo $$ >"pid.$SLURM_ARRAY_TASK_ID"
exec "$PROGRAM" "$@"
END
chmod +x gswam
submit() { GSWAM=$PWD/gswam "$SCRIPT" 3 --list "the drives.txt" --out cluster/fleet --no-frames | cut -d' ' -f2; }
drain() { while [[ $(squeue --noheader) ]]; do sleep 0.1; done; }

job=$(submit)
until [[ -s cluster/fleet/long/actors.jsonl ]]; do sleep 0.01; done
kill -STOP "$(cat pid.0)"
scancel --signal=KILL "${job}_0"
drain
cp cluster/fleet/summary.csv after-the-kill.csv
mkdir first-logs && mv slurm-*.out first-logs
submit
drain
`

func TestSlurmWithAKilledTaskGivesOneMachinesResult(t *testing.T) {
	if _, err := exec.LookPath("sbatch"); err != nil {
		testdata.Missing(t, "needs Debian's slurm-wlm")
	}
	if err := exec.Command("unshare", "-rn", "true").Run(); err != nil {
		testdata.Missing(t, "needs user namespaces")
	}
	work := t.TempDir()
	in := func(name string) string { return filepath.Join(work, name) }
	list := ""
	for name, frames := range map[string]string{"long.mcap": "0:20", "a b.mcap": "0:7", "c.mcap": "5:11", "d.mcap": "10:15"} {
		gswam(t, "convert", must(drive())(t), in(name), "--sequence", "0000", "--frames", frames)
		list += name + "\n"
	}
	check(t, os.WriteFile(in("the drives.txt"), []byte(list), 0o666))

	// Not below work, whose name is too long for a socket's.
	state := must(os.MkdirTemp("", "slurm"))(t)
	defer os.RemoveAll(state)
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	cluster := exec.CommandContext(ctx, must(filepath.Abs("testdata/cluster"))(t), state)
	cluster.Dir, cluster.Stdin = work, strings.NewReader(killOneTask)
	cluster.Env = append(os.Environ(), "PROGRAM="+must(program())(t), "SCRIPT="+must(filepath.Abs("../../slurm/eval"))(t))
	if output, err := cluster.CombinedOutput(); err != nil {
		t.Fatalf("%v:\n%s\n%s", err, output, read(t, state, "slurmctld.log"))
	}

	logs := func(folder string) (all string) {
		for _, path := range must(filepath.Glob(filepath.Join(work, folder, "slurm-*.out")))(t) {
			all += read(t, path)
		}
		return all
	}
	if table := read(t, in("after-the-kill.csv")); !strings.Contains(table, `long,long.mcap,false,"not yet evaluated`) || !strings.Contains(logs("first-logs"), "1 of 4 recordings are unfinished") {
		t.Errorf("after the kill, the logs are\n%s\nand summary.csv is\n%s", logs("first-logs"), table)
	}
	if skipped := strings.Count(logs("."), "finished earlier"); skipped != 3+4 { // by the shards, and by the merge
		t.Errorf("the second time, the logs are\n%s", logs("."))
	}

	alone := command(t, "eval", "--list", "the drives.txt", "--out", "alone/fleet", "--no-frames")
	alone.Dir = work
	alone.succeeds(t)
	expectTheSameBatch(t, in("cluster/fleet"), in("alone/fleet"))
}

// expectTheSameBatch compares all but what tells of speed.
func expectTheSameBatch(t *testing.T, got, want string) {
	t.Helper()
	summaryIn := func(out string) (summary eval.Summary) {
		check(t, json.Unmarshal([]byte(read(t, out, "summary.json")), &summary))
		delete(summary.Mean, "speed")
		for _, entry := range summary.Recordings {
			delete(entry.Scores, "speed")
		}
		return summary
	}
	if a, b := summaryIn(got), summaryIn(want); !reflect.DeepEqual(a, b) || len(a.Mean) == 0 {
		t.Errorf("the summary is\n%+v\nand one machine's is\n%+v", a, b)
	}
	names := files(t, want)
	if listed := files(t, got); fmt.Sprint(listed) != fmt.Sprint(names) {
		t.Fatalf("the files are %q, and one machine's are %q", listed, names)
	}
	for _, name := range names {
		switch filepath.Base(name) {
		case "index.html", "actors.jsonl", "map.gswam":
			if read(t, got, name) != read(t, want, name) {
				t.Errorf("%s differs from one machine's", name)
			}
		}
		if filepath.Ext(name) == ".png" {
			t.Errorf("--no-frames left %s", name)
		}
	}
}
