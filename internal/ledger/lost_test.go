package ledger

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestAFolderIsLostOnceItIsDeletedOrReplaced(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "1-a")
	watch := watchForLoss(path)
	ctx, stop := watch.Until(t.Context(), time.Millisecond)
	defer stop()
	wasLost := watch.IsLost()
	must(t, os.Mkdir(path, 0o700))
	if wasLost || watch.IsLost() {
		t.Fatal("a folder that is yet to be made, or is there, is lost")
	}
	must(t, os.Remove(path))
	if <-ctx.Done(); !errors.Is(context.Cause(ctx), ErrLost) {
		t.Error(context.Cause(ctx))
	}
	must(t, os.Mkdir(path, 0o700))
	if !watch.IsLost() {
		t.Error("a new folder at its path passes for it")
	}
}
