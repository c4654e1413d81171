package ledger

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/wavedeck/wavedeck/internal/worker"
)

// ID tells this ledger from any other, also from one that a lost disk had at the same path. It says nothing of the machine.
func (l *Ledger) ID(ctx context.Context) (string, error) {
	if err := l.Init(); err != nil {
		return "", err
	}
	lock, err := l.LockRepo(ctx)
	if err != nil {
		return "", err
	}
	defer lock.Unlock()
	random, err := os.ReadFile(l.path("id"))
	if errors.Is(err, fs.ErrNotExist) {
		random = []byte(rand.Text())
		err = publish(l.path("id"), random)
	}
	host, _ := os.Hostname() // a copy of the folder may be in use elsewhere
	return worker.DigestOf(fmt.Sprintln(string(random), host, l.Dir())), err
}
