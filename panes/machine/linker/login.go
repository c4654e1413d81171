package linker

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/panes/machine"
)

// headStart is how long an entrance is the only one tried. A live ControlMaster answers far sooner.
const headStart = 3 * time.Second

// A login is sh on a machine, waiting for its next command.
type login struct {
	*pipe
	entrance machine.Entrance
	system   string // what "uname -sm" prints there
}

// logInByAny returns the first login that works. An entrance is tried only while those before it are silent. The error is
// that of the first: if the machine refuses a new login, a master that is only slow or cut off may yet answer.
func logInByAny(ctx context.Context, m settings.Machine, entrances []machine.Entrance) (login, error) {
	if len(entrances) == 1 {
		return logIn(ctx, m, entrances[0])
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	other := make(chan login, 1)
	second := time.AfterFunc(headStart, func() {
		l, err := logInByAny(ctx, m, entrances[1:])
		if err == nil {
			cancel()
		}
		other <- l
	})
	first, err := logIn(ctx, m, entrances[0])
	if second.Stop() {
		return first, err
	}
	if err == nil {
		cancel()
	}
	switch l := <-other; {
	case l.pipe == nil:
	case err != nil:
		return l, nil
	default:
		l.end()
	}
	return first, err
}

// logIn returns a login that outlives ctx.
func logIn(ctx context.Context, m settings.Machine, entrance machine.Entrance) (login, error) {
	p, err := openPipe(append(slices.Clone(entrance.Plain), "exec sh"))
	if err != nil {
		return login{}, err
	}
	keep := context.AfterFunc(ctx, p.end)
	fmt.Fprintf(p, "echo; echo %s$(uname -sm)\n", link.Mark)
	system, err := p.answer(greetingTimeout)
	if !keep() || err != nil {
		p.end()
		return login{}, explainFailure(m, cmp.Or(p.stderr.String(), "it does not answer"), false)
	}
	return login{p, entrance, system}, nil
}

// entranceNow returns the entrance for one more command. A master may have come, or died, since the connection was made.
func (c *connection) entranceNow(ctx context.Context) (machine.Entrance, error) {
	if c.settings.IsCluster() {
		return c.entrance, nil
	}
	entrances := sshEntrances(ctx, c.settings.SSH)
	entrance := entrances[0]
	if len(entrances) > 1 {
		l, err := logInByAny(ctx, c.settings, entrances)
		if err != nil {
			return entrance, err
		}
		l.end()
		entrance = l.entrance
	}
	entrance.Bin = c.entrance.Bin
	return entrance, nil
}
