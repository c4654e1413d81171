package worker

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// DigestOf returns the short name of a text.
func DigestOf(text string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(text))) }

// GoalKey is the digest by which a run knows a goal. White space and ticked boxes make no difference to it.
func GoalKey(goal string) string {
	unticked := strings.NewReplacer("[x]", "[ ]", "[X]", "[ ]").Replace(goal)
	return DigestOf(strings.Join(strings.Fields(unticked), " "))
}

// DidItsBrief reports whether a pruned worker's brief is done. A landing that the user undid counts too, since nothing
// may land it again unasked.
func (w *Facts) DidItsBrief() bool {
	return w.State() == Landed || w.MergedByHand || (w.Accepted() && !w.Spec.Kind.MustChange())
}
