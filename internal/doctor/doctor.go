// Package doctor says what is wrong with a machine or a state folder, and how to mend it. It starts no agent, runs
// none of the settings' commands, and mends nothing itself.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/fsnotify/fsnotify"
	"golang.org/x/sys/unix"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/panes/agents"
	"github.com/wavedeck/wavedeck/panes/screen"
	"github.com/wavedeck/wavedeck/worktree"
)

// ErrUnfit means that wavedeck cannot work until something is mended.
var ErrUnfit = apperr.New(apperr.Machine, "wavedeck cannot work here")

// A Level says how much a finding matters.
type Level string

const (
	fine    Level = "ok"
	warning Level = "warning"
	problem Level = "problem"
)

// lowDisk is the free space below which a worktree or a check is likely to fail.
const lowDisk = 256 << 20

// A Finding is one thing that was looked at.
type Finding struct {
	Name   string `json:"name"`
	Level  Level  `json:"level"`
	Detail string `json:"detail"`
	Mend   string `json:"mend,omitempty"`
}

type exam struct{ findings []Finding }

func (e *exam) note(name string, level Level, mend, format string, args ...any) {
	e.findings = append(e.findings, Finding{name, level, fmt.Sprintf(format, args...), mend})
}

// fault notes an error, whose own hint is the mend if it has one.
func (e *exam) fault(name string, level Level, err error, mend string) {
	detail, hint := err.Error(), strings.Join(apperr.Hints(err), "; ")
	e.note(name, level, cmp.Or(hint, mend), "%s", detail)
}

// Examine looks at the machine and, if dir is in a repository, at that. Warnings alone are no error.
func Examine(ctx context.Context, dir string) ([]Finding, error) {
	e := &exam{}
	if version, err := worktree.Version(ctx); err != nil {
		e.fault("git", problem, err, "")
	} else {
		e.note("git", fine, "", "version %s", version)
	}
	root := ""
	if repo, err := worktree.Open(ctx, dir); err != nil {
		e.fault("repo", warning, err, "run this inside a repository to check its settings too")
	} else {
		root = repo.Main
		e.note("repo", fine, "", "%s", cmp.Or(root, repo.Common))
	}
	e.agents(e.settings(root))
	e.state()
	var unfit []string
	for _, f := range e.findings {
		if f.Level == problem {
			unfit = append(unfit, f.Name)
		}
	}
	if len(unfit) > 0 {
		return e.findings, fmt.Errorf("%w: see %s", ErrUnfit, strings.Join(unfit, ", "))
	}
	return e.findings, nil
}

func (e *exam) settings(root string) settings.Settings {
	s, err := settings.Load(root)
	if err == nil {
		err = briefs.CheckSettings(s)
	}
	if err == nil && s.DetachKey != "" {
		_, err = screen.ParseDetachKey(s.DetachKey)
	}
	if err != nil {
		e.fault("settings", problem, err, "correct or remove that line")
	} else {
		e.note("settings", fine, "", "%s", cmp.Or(strings.Join(s.Files, ", "), "none, and none is needed"))
	}
	return s
}

func (e *exam) agents(s settings.Settings) {
	var absent []string
	names := agents.Names(s.Agents)
	for _, name := range names {
		path := ""
		profile, err := agents.Lookup(name, s.Agents)
		if err == nil {
			path, err = profile.Installed()
		}
		switch _, defined := s.Agents[name]; {
		case err == nil:
			e.note("agent", fine, "", "%s at %s", name, path)
		case defined:
			e.fault("agent", warning, err, "install it, or correct [agents."+name+"]")
			fallthrough
		default:
			absent = append(absent, name)
		}
	}
	if len(absent) == len(names) {
		e.note("agent", warning, "install one, or define [agents.NAME]; plain commands and the demo need none", "none on PATH of %s", strings.Join(absent, ", "))
	} else if len(absent) > 0 {
		e.note("agent", fine, "", "not on PATH: %s", strings.Join(absent, ", "))
	}
}

func (e *exam) state() {
	const elsewhere = "set WAVEDECK_HOME to a folder of your own"
	home, err := ledger.Home()
	if err != nil {
		e.fault("state", problem, err, elsewhere)
		return
	}
	nearest := home
	info, err := os.Stat(nearest)
	for ; errors.Is(err, fs.ErrNotExist); info, err = os.Stat(nearest) {
		nearest = filepath.Dir(nearest)
	}
	var disk unix.Statfs_t
	switch err := cmp.Or(err, unix.Access(nearest, unix.W_OK), unix.Statfs(nearest, &disk)); {
	case err != nil:
		e.note("state", problem, elsewhere, "%s cannot be written: %v", nearest, err)
	case !info.IsDir():
		e.note("state", problem, elsewhere, "%s is not a folder", nearest)
	case nearest == home && info.Mode().Perm()&0o077 != 0:
		e.note("state", warning, "chmod 700 that folder", "%s is open to other users", home)
	case disk.Bavail*uint64(disk.Bsize) < lowDisk:
		e.note("state", warning, `free some space, as with "wavedeck prune --apply"`, "the disk of %s is nearly full", home)
	default:
		e.note("state", fine, "", "%s", home)
	}
	if watcher, err := fsnotify.NewWatcher(); err != nil {
		e.note("watching", warning, "raise fs.inotify.max_user_instances", "no file watcher is left (%v), so gates will poll", err)
	} else {
		watcher.Close()
	}
	e.leftovers(home)
}
