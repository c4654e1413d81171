package describe

import (
	"fmt"
	"strings"

	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// Pull says in a few words how a pull request stands.
func Pull(p *worker.PullRequest) string {
	switch {
	case p.State == worker.PullMerged:
		return fmt.Sprintf("#%d merged", p.Number)
	case p.State == worker.PullClosed:
		return fmt.Sprintf("#%d closed unmerged; needs a person", p.Number)
	case p.Conflicts:
		return fmt.Sprintf("#%d open, in conflict", p.Number)
	}
	return fmt.Sprintf("#%d open, checks: %s", p.Number, p.Checks)
}

// isOnRemote reports whether the one thing to know about a worker is its pull request or its pushed branch.
func isOnRemote(w *worker.Facts) bool {
	isMerged := w.HasPull(worker.PullMerged) && w.State() == worker.Landed
	return isMerged || w.IsPushed() || w.PullWasClosed()
}

func onRemote(w *worker.Facts) Line {
	if w.PullRequest() == nil || w.IsPushed() && w.HasPull(worker.PullMerged) {
		return Line{"is", "pushed to " + text.Escape(w.Remote.PushRemote+"/"+w.Remote.Branch)}
	}
	if w.IsPushed() && !w.StoppedAt.IsZero() {
		return Line{"is", "stopped; " + Pull(w.PullRequest())}
	}
	return Line{"has pull request", Pull(w.PullRequest())}
}

// pullDetail adds to a worker's detail its pull request, or how old the facts about that are.
func pullDetail(w *worker.Facts, line Line) string {
	p := w.PullRequest()
	if isOnRemote(w) {
		return fmt.Sprintf("%s (seen %s ago)", line.Text, Age(p.SeenAt))
	}
	detail := text.Clip(strings.TrimPrefix(line.String(), TitleVerb+" "), 2*maxTitle)
	if p.State == worker.PullMerged {
		return fmt.Sprintf("#%d was merged without its latest round: %s", p.Number, detail)
	}
	return fmt.Sprintf("#%d: %s", p.Number, detail)
}
