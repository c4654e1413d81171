package changes

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/panes/workspace"
	"github.com/wavedeck/wavedeck/worktree"
)

// CheckConfig returns an error that says what to mend, if the shared git config or a shared hook is damaged.
func CheckConfig(ctx context.Context, repo *worktree.Repo, l *ledger.Ledger) error {
	damage, err := ReadDamage(ctx, repo, l)
	return cmp.Or(err, damage.Err())
}

// Damage is the harmful changes to the shared git config and hooks that nobody has mended or kept.
type Damage struct {
	Changes []ledger.ConfigDamage
	repo    *worktree.Repo
	l       *ledger.Ledger
}

// ReadDamage looks at the config and the hooks as they are now.
func ReadDamage(ctx context.Context, repo *worktree.Repo, l *ledger.Ledger) (Damage, error) {
	watch := l.ReadConfigWatch()
	if watch.Values == nil {
		return Damage{}, nil
	}
	err := workspace.ReadConfig(ctx, repo, l, &watch)
	return Damage{watch.Damage, repo, l}, err
}

// BreaksCheckout reports whether git no longer finds the user's files. Nobody makes such a change on purpose.
func (d Damage) BreaksCheckout() bool {
	return slices.ContainsFunc(d.Changes, workspace.BreaksCheckout)
}

// Lines describes each change.
func (d Damage) Lines() (lines []string) {
	for _, change := range d.Changes {
		lines = append(lines, describeDamage(change))
	}
	return lines
}

// Err is nil if there is no damage.
func (d Damage) Err() error {
	if len(d.Changes) == 0 {
		return nil
	}
	var mends []string
	for _, change := range d.Changes {
		mends = append(mends, d.mend(change)...)
	}
	mend := text.Escape(strings.Join(mends, " && "))
	err := apperr.Errorf("the git config or hooks that all worktrees share were changed: %s", strings.Join(d.Lines(), "; "))
	if d.BreaksCheckout() {
		return err.WithHint(`mend it with: %s; or, if you made that change yourself, keep it with "wavedeck trust"`, mend)
	}
	return err.WithHint(`if you made that change yourself, keep it with "wavedeck trust"; otherwise mend it with: %s`, mend)
}

// mend returns the commands that undo a change.
func (d Damage) mend(change ledger.ConfigDamage) (commands []string) {
	if change.IsHook {
		commands = []string{shellquote.Join("mkdir", "-p", filepath.Dir(change.Key))}
		if target, isLink := strings.CutPrefix(*change.Was, ledger.LinkMark); isLink {
			return append(commands, shellquote.Join("ln", "-sf", target, change.Key))
		}
		return append(commands, shellquote.Join("install", d.l.HookCopy(*change.Was), change.Key))
	}
	config := shellquote.Join("git", "config", "--file", d.repo.ConfigFile())
	// Git runs no command, not even this one, in a repository whose core.worktree is missing.
	if change.Key == "core.worktree" {
		config = strings.Replace(config, "git", "git -C /", 1)
	}
	if change.Was == nil {
		return []string{config + " " + shellquote.Join("--unset-all", withoutPassword(change.Key))}
	}
	flag := "--replace-all"
	for value := range strings.SplitSeq(withoutPassword(*change.Was), "\n") {
		commands, flag = append(commands, config+" "+shellquote.Join(flag, withoutPassword(change.Key), value)), "--add"
	}
	return commands
}

// Answer records whether a person keeps the changes. Any that were made since they were read still count.
func (d Damage) Answer(ctx context.Context, keep bool) error {
	wasShown := func(now ledger.ConfigDamage) bool {
		return slices.ContainsFunc(d.Changes, func(c ledger.ConfigDamage) bool { return c.Key == now.Key && reflect.DeepEqual(c.Is, now.Is) })
	}
	return d.l.UpdateConfigWatch(ctx, func(watch *ledger.ConfigWatch) error {
		err := workspace.ReadConfig(ctx, d.repo, d.l, watch)
		for i, change := range watch.Damage {
			watch.Damage[i].WasAsked = change.WasAsked || wasShown(change)
		}
		if keep {
			watch.Damage = slices.DeleteFunc(watch.Damage, wasShown)
		}
		return err
	})
}

// DamagedRepo returns the repository that dir is in, as it was before its config was damaged, and that damage. Git may
// now take it for a bare one, or refuse to open it. Without damage, it returns neither.
func DamagedRepo(ctx context.Context, home, dir string) (_ *worktree.Repo, damage error) {
	repo := worktree.Locate(dir)
	if repo == nil {
		return nil, nil
	}
	l, err := ledger.Open(home, repo.Common, repo.Main)
	if err != nil {
		return nil, nil //nolint:nilerr // whoever needs the ledger reports that
	}
	if damage = CheckConfig(ctx, repo, l); damage == nil {
		return nil, nil
	}
	return repo, damage
}

func describeDamage(damage ledger.ConfigDamage) string {
	what := text.Escape(withoutPassword(damage.Key))
	if damage.IsHook {
		what = "the hook " + what
	}
	switch {
	case damage.Is == nil && damage.IsHook:
		what += " was removed or turned off"
	case damage.Is == nil:
		what += " was removed"
	case damage.IsHook:
		what += " was rewritten"
	default:
		what += fmt.Sprintf(" became %q", withoutPassword(*damage.Is))
	}
	return what + whileRan(damage.Suspects)
}

func whileRan(actors []ledger.Actor) string {
	var suspects []string
	for _, actor := range actors {
		suspects = append(suspects, actor.String())
	}
	if len(suspects) == 0 {
		return ""
	}
	return " while " + strings.Join(suspects, " and ") + " ran"
}

func withoutPassword(value string) string {
	return regexp.MustCompile(`(://[^\s:/@]*):[^\s/]*@`).ReplaceAllString(value, "$1:xxxxx@")
}
