package changes

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/panes/workspace"
	"github.com/wavedeck/wavedeck/worktree"
)

// CheckConfig returns an error that says what to mend, if the shared git config is damaged.
func CheckConfig(ctx context.Context, repo *worktree.Repo, l *ledger.Ledger) error {
	watch := l.ReadConfigWatch()
	if watch.Values == nil {
		return nil
	}
	if err := workspace.ReadConfig(ctx, repo, l, &watch); err != nil || len(watch.Damage) == 0 {
		return err
	}
	// The damage is recorded so that the user can delete the record. It is reported even if that fails.
	_ = l.UpdateConfigWatch(ctx, func(watch *ledger.ConfigWatch) error { return workspace.ReadConfig(ctx, repo, l, watch) })
	var problems, mends []string
	for _, damage := range watch.Damage {
		problems = append(problems, describeDamage(damage))
		mend := []string{"git", "config", "--file", repo.ConfigFile(), "--unset-all", damage.Key}
		if damage.Was != nil {
			mend = append(mend[:4], "--replace-all", damage.Key, withoutPassword(*damage.Was))
		}
		// Git runs no command, not even this one, in a repository whose core.worktree is missing.
		if damage.Key == "core.worktree" {
			mend = slices.Insert(mend, 1, "-C", "/")
		}
		mends = append(mends, shellquote.Join(mend...))
	}
	return apperr.Errorf("the git config that all worktrees share was changed: %s", strings.Join(problems, "; ")).
		WithHint("mend it with: %s; or, if you made that change yourself, keep it with: %s",
			text.Escape(strings.Join(mends, " && ")), shellquote.Join("rm", "-f", l.ConfigDamageFile()))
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
	what := text.Escape(damage.Key) + " was removed"
	if damage.Is != nil {
		what = fmt.Sprintf("%s became %q", text.Escape(damage.Key), withoutPassword(*damage.Is))
	}
	var suspects []string
	for _, actor := range damage.Suspects {
		suspects = append(suspects, actor.String())
	}
	if len(suspects) == 0 {
		return what
	}
	return what + " while " + strings.Join(suspects, " and ") + " ran"
}

func withoutPassword(value string) string {
	if address, err := url.Parse(value); err == nil && address.User != nil {
		return address.Redacted()
	}
	return value
}
