package host

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestAHostNoticesThatItsFolderIsDeletedOrReplaced(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	path := filepath.Join(t.TempDir(), "1-a")
	must(os.Mkdir(path, 0o700))
	folder, err := os.Open(path)
	must(err)
	defer folder.Close()
	if isLost(folder) {
		t.Fatal("a folder that is there is lost")
	}
	noticed := make(chan struct{})
	go func() {
		awaitLoss(t.Context(), folder, time.Millisecond)
		close(noticed)
	}()
	must(os.Remove(path))
	<-noticed
	must(os.Mkdir(path, 0o700))
	if !isLost(folder) {
		t.Error("a new folder at its path passes for it")
	}
}
