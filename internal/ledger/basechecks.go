package ledger

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// BaseFailure returns how a check fails on a base alone, or nil if it passes. It calls check only if no worker has yet
// asked under this key, or with again. The answers are safe to lose, and are kept for a week.
func (l *Ledger) BaseFailure(ctx context.Context, key string, again bool, check func() ([]string, error)) (failure []string, err error) {
	folder := l.path("base-checks")
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > 7*24*time.Hour {
			_ = os.Remove(filepath.Join(folder, entry.Name()))
		}
	}
	file := filepath.Join(folder, key)
	lock, err := takeLock(ctx, file+".lock", "")
	if err != nil {
		return nil, err
	}
	defer lock.Unlock()
	if stored, err := os.ReadFile(file); err == nil && !again {
		return strings.Fields(string(stored)), nil
	}
	if failure, err = check(); err != nil {
		return nil, err
	}
	return failure, replaceFile(file, []byte(strings.Join(failure, "\n")))
}
