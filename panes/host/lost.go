package host

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/wavedeck/wavedeck/internal/async"
)

const lossCheckEvery = 15 * time.Second

// awaitLoss returns when the worker's folder is lost, or ctx ends. No command can find or stop a host without its folder, and
// its agent would go on spending.
func awaitLoss(ctx context.Context, folder *os.File, period time.Duration) {
	for ctx.Err() == nil && !isLost(folder) {
		_ = async.Sleep(ctx, period)
	}
}

// isLost reports whether an open folder has been deleted or replaced. One that merely cannot be read is not lost.
func isLost(folder *os.File) bool {
	opened, err := folder.Stat()
	if err != nil {
		return false
	}
	now, err := os.Stat(folder.Name())
	return errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(opened, now)
}
