package forge

import (
	"context"
	"time"
)

// Members knows whose words a worker may be given.
type Members interface {
	CanWrite(ctx context.Context, login string) (bool, error)
	// IsSelf reports whether a login is the one that wavedeck uses.
	IsSelf(ctx context.Context, login string) (bool, error)
}

// A Comment is what someone wrote on an issue or a pull request.
type Comment struct {
	Key    string // unique in the repository
	Author string
	Body   string

	CreatedAt, UpdatedAt time.Time // by the forge's clock; zero if it does not say
}
