package tui

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	tea "charm.land/bubbletea/v2"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
)

// repositories opens a repository when it is first needed. That runs git, which no frame should wait for.
type repositories struct {
	opener Opener
	mu     sync.Mutex
	opened map[string]Repository // by the key of its ledger; each asks nothing and drops its notices
}

// keep returns the Repository to use from now on for the same ledger. The caller holds mu, or is the only goroutine.
func (r *repositories) keep(a Repository) Repository {
	l, _ := a.Place()
	if r.opened[l.Key] == nil {
		r.opened[l.Key] = a.With(nil, nil) // The caller's notices would write over the screen.
	}
	return r.opened[l.Key]
}

// open returns the repository of a ledger.
func (b *backend) open(l *ledger.Ledger) (Repository, error) {
	b.repos.mu.Lock()
	a := b.repos.opened[l.Key]
	b.repos.mu.Unlock()
	if a != nil {
		return a, nil
	}
	a, err := b.openFolder(l.Checkout)
	if err != nil {
		return nil, err
	}
	if found, _ := a.Place(); found.Key != l.Key {
		return nil, fmt.Errorf("%s is no longer the repository in which this worker was dispatched", l.Checkout)
	}
	return a, nil
}

// openFolder returns the repository that has a folder. It need not have had a worker before.
func (b *backend) openFolder(folder string) (Repository, error) {
	b.repos.mu.Lock()
	defer b.repos.mu.Unlock()
	for _, a := range b.repos.opened {
		if l, _ := a.Place(); l.Checkout == folder {
			return a, nil
		}
	}
	a, err := b.repos.opener(b.ctx, folder)
	if err != nil {
		return nil, err
	}
	return b.repos.keep(a), nil
}

func allLedgers() ([]*ledger.Ledger, error) {
	home, err := ledger.Home()
	if err != nil {
		return nil, err
	}
	return ledger.All(home)
}

// repoName is the name of a repository's folder, after that of its parent if another of all has the same name.
func repoName(l *ledger.Ledger, all []*ledger.Ledger) string {
	name := filepath.Base(l.Checkout)
	if slices.ContainsFunc(all, func(other *ledger.Ledger) bool { return other.Key != l.Key && filepath.Base(other.Checkout) == name }) {
		name = filepath.Join(filepath.Base(filepath.Dir(l.Checkout)), name)
	}
	return text.Escape(name)
}

// setScope limits the view to one repository, or widens it to all for nil. The rows follow when they have been read.
func (m *model) setScope(l *ledger.Ledger) {
	m.scope, m.repoLabel = l, "all repositories"
	if l != nil {
		m.repoLabel = filepath.Base(l.Checkout)
	}
	m.backend.scope.Store(l)
	wake(m.backend.scopeChanged)
}

func (m *model) toggleScope(r row) tea.Cmd {
	if m.scope != nil {
		m.setScope(nil)
		return nil
	}
	return m.inCurrentRepo(r, func(l *ledger.Ledger) tea.Cmd {
		m.setScope(l)
		return nil
	})
}

// currentRepo is the repository in view, or that of the selected worker, or the one in which the dashboard was started.
// It may be nil.
func (m *model) currentRepo(selected row) *ledger.Ledger {
	if m.scope == nil && selected.Worker != nil {
		return selected.Ledger
	}
	return cmp.Or(m.scope, m.startedIn)
}

func (m *model) inCurrentRepo(selected row, do func(*ledger.Ledger) tea.Cmd) tea.Cmd {
	if l := m.currentRepo(selected); l != nil {
		return do(l)
	}
	return m.showResult("no worker is selected, so there is no repository to show; n starts one")
}

// showBranch adds the branch to the header. It runs git, which the first frame should not wait for.
func (b *backend) showBranch(l *ledger.Ledger) {
	a, err := b.open(l)
	if err != nil {
		return // Any key that needs the repository says why.
	}
	branch := a.Branch(b.ctx)
	b.update(func(m *model) {
		if m.scope == l {
			m.repoLabel = joinNonEmpty("@", filepath.Base(l.Checkout), branch)
		}
	})
}
