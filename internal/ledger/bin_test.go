package ledger

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// binaryOfVersion writes a copy of the test binary that records another version, which must be as long as "(devel)".
func binaryOfVersion(t *testing.T, version string, modTime time.Time) string {
	self, err := os.Executable()
	must(t, err)
	content, err := os.ReadFile(self)
	must(t, err)
	path := filepath.Join(t.TempDir(), "wavedeck")
	must(t, os.WriteFile(path, bytes.ReplaceAll(content, []byte("\t(devel)\t"), []byte("\t"+version+"\t")), 0o600))
	must(t, os.Chtimes(path, modTime, modTime))
	return path
}

func TestOnlyAnOlderBinaryLeavesTheWorkersCopyAlone(t *testing.T) {
	t.Parallel()
	kept := filepath.Join(t.TempDir(), "wavedeck")
	for i, step := range []struct{ runs, want string }{
		{"v1.10.0", "v1.10.0"},
		{"v1.9.10", "v1.10.0"},
		{"v1.11.0", "v1.11.0"},
		{"(devel)", "(devel)"},
	} {
		must(t, updateCopy(kept, binaryOfVersion(t, step.runs, time.Unix(int64(i+1), 0))))
		if got := versionOf(kept); got != step.want {
			t.Fatalf("after %s ran, the copy is %q, want %s", step.runs, got, step.want)
		}
	}
}

func TestTheCopyFindsTheOtherBuildsOfItsOwnRelease(t *testing.T) {
	t.Parallel()
	const other = "wavedeck-linux-arm64"
	dir := t.TempDir()
	release := binaryOfVersion(t, "v1.10.0", time.Unix(1, 0))
	must(t, os.WriteFile(filepath.Join(filepath.Dir(release), other), []byte("for Arm"), 0o600))
	onPath := filepath.Join(t.TempDir(), "wavedeck")
	must(t, os.Symlink(release, onPath))

	must(t, updateCopy(filepath.Join(dir, "wavedeck"), onPath))
	if found, err := os.ReadFile(filepath.Join(dir, other)); string(found) != "for Arm" {
		t.Errorf("beside the copy: %q, %v", found, err)
	}
	must(t, updateCopy(filepath.Join(dir, "wavedeck"), binaryOfVersion(t, "(devel)", time.Unix(2, 0))))
	if exists(filepath.Join(dir, other)) {
		t.Error("a build of another release is still beside the copy")
	}
}
