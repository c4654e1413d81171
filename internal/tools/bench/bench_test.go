package main

import (
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

func TestOneRowRunsAndLeavesNothing(t *testing.T) {
	if _, err := exec.LookPath("tmux"); err != nil || runtime.GOOS != "linux" {
		t.Skip("needs Linux and tmux")
	}
	// Not t.TempDir, whose name would make the path of tmux's socket too long.
	tmp, err := os.MkdirTemp("", "")
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("TMPDIR", tmp)
	var out strings.Builder
	if err := run(t.Context(), &out, "", []string{"echo"}); err != nil {
		t.Error(err)
	}
	echoRow := regexp.MustCompile(`\| Key echo, attached \| [\d.]+ ms \| tmux: [\d.]+ ms \| [\d.]+x \|`)
	if !echoRow.MatchString(out.String()) {
		t.Errorf("no row in:\n%s", &out)
	}
	if err := os.Remove(tmp); err != nil {
		t.Error(err)
	}
}

func TestRatioIsTheMedianOfPairs(t *testing.T) {
	all := []pair{{1, 1}, {30, 10}, {8, 2}} // the ratio of the medians would be 4
	for want, r := range map[string]row{
		"3.00x | 2.00–3.50 | 3 | ≤ 2x | **no** |": {atMost: 2},
		"3.00x | 2.00–3.50 | 3 | ≥ 3x | yes |":    {atLeast: 3},
		" |  | 3 | ≤ 5 ms | **no** |":             {ceiling: 5},
	} {
		r.work, r.unit, r.against = "w", "ms", "tmux"
		want = "| w | 8.00 ms | tmux: 2.00 ms | " + want
		if got := r.format(all); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
