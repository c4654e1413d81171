package verify

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/machine"
)

// blameWorkOrBase gives the result of a check that has failed. The base is to blame if it fails in the same way by itself.
func (e *verifier) blameWorkOrBase(ctx context.Context, f *failure) (stepResult, error) {
	shared := e.sharedChecks(e.checks[:len(e.checks)-e.verdict.NotRun])
	if !slices.Contains(shared, f.Command) {
		return resultf(worker.Fail, "%s", f)
	}
	key := worker.DigestOf(fmt.Sprintf("%q", slices.Concat(shared, e.settings.Setup,
		[]string{e.verdict.Onto, e.w.Spec.Dir, e.w.MachineName(), e.includedDigest, e.sandboxRules(), e.settings.Deps.Key()})))
	onBase, err := e.w.Ledger.BaseFailure(ctx, key, e.again, func() ([]string, error) {
		alone := *e
		alone.checks = shared
		found, err := alone.runChecks(ctx, machine.Check{Tree: e.verdict.Onto, Title: "the base alone"})
		if found == nil || !found.blamesWork() {
			return nil, err
		}
		return found.signature(), err
	})
	if err != nil {
		return stepResult{}, err
	}
	if slices.ContainsFunc(f.signature(), func(line string) bool { return !slices.Contains(onBase, line) }) {
		return resultf(worker.Fail, "%s", f)
	}
	return stepResult{worker.Fail, "the base fails in the same way: " + f.String(), worker.RedBase}, nil
}

// sharedChecks returns those that come from the settings, or that another brief has too. A brief's own check often
// should fail on the base.
func (e *verifier) sharedChecks(checks []string) []string {
	var shared []string
	for _, setting := range e.settings.Defaults {
		if text.SameKey(setting.Key, "check") {
			shared = append(shared, setting.Values...)
		}
	}
	others, _ := e.w.Ledger.ListUnpruned() // without them, the worker is blamed as it would be alone
	for _, other := range others {
		isSameBrief := other.Number == e.w.Number || other.Spec.Subject != 0 || other.InGroup() && other.Spec.Group == e.w.Spec.Group
		if !isSameBrief {
			shared = append(shared, other.Spec.Check...)
		}
	}
	return slices.DeleteFunc(slices.Clone(checks), func(check string) bool { return !slices.Contains(shared, check) })
}

// signature has digests of what tells one failure from another: the command, how it ended, and the lines that name what
// failed. Numbers and absolute paths differ between runs, and do not count.
func (f *failure) signature() []string {
	namesFailure := regexp.MustCompile(`(?i)fail|error|panic|not ok|assert|exception|[✕✖✗×●]`)
	varies := regexp.MustCompile(`(^|[\s"'(=])/[^\s:"')]+|0x[0-9a-f]+|\b[\d.]+ ?(m?s\b)?`)
	isTotal := regexp.MustCompile(`\d+ (failed|passed)`)
	digests := []string{worker.DigestOf(f.Command + "\n" + f.Ending)}
	for line := range strings.Lines(f.output) {
		if namesFailure.MatchString(line) && !isTotal.MatchString(line) {
			digests = append(digests, worker.DigestOf(strings.Join(strings.Fields(varies.ReplaceAllString(line, " ")), " ")))
		}
	}
	return digests
}

// markIfFlaky notes that work has passed on which the same checks have failed. before is the verdict that was kept.
func (e *verifier) markIfFlaky(before *worker.Verdict) {
	v := &e.verdict
	earlier := []*worker.Verdict{before}
	for _, round := range e.w.Rounds {
		earlier = append(earlier, round.Verdict)
	}
	v.Flaky = v.Result == worker.Pass && slices.ContainsFunc(earlier, func(old *worker.Verdict) bool {
		hasFailed := old.ChecksFailed() && (old.Result == worker.Fail || old.ChangesJudges()) && old.Key == v.Key
		return hasFailed || old != nil && old.Flaky && old.Tree == v.Tree
	})
	if i := slices.IndexFunc(v.Steps, func(s worker.VerdictStep) bool { return s.Name == worker.StepCheck }); v.Flaky {
		v.Steps[i].Detail += "; it is flaky: this very work failed before"
	}
}

// mayReuse reports whether a kept verdict saves running the checks. A failure may have been chance, so it stands only for
// the report that it was found on, and is never what sends the work back.
func (e *verifier) mayReuse(kept *worker.Verdict) bool {
	if kept == nil || kept.Provisional || e.again {
		return false
	}
	final := e.w.Final()
	return !kept.ChecksFailed() || !e.recheck && (final == nil || kept.CheckedAt.After(final.At))
}

// checkAndNameIgnored adds to a failed check the files that the worker wrote and git ignores. With those, the check
// passes in the worktree, and the worker cannot see why it fails here.
func (e *verifier) checkAndNameIgnored(ctx context.Context) (stepResult, error) {
	found, err := e.check(ctx)
	if err != nil || found.result != worker.Fail {
		return found, err
	}
	inventory, _ := machine.TreeOf(e.repo, e.w).Inspect(ctx, e.w.Fork) // the failure stands without it
	files := slices.DeleteFunc(inventory.Written, func(file string) bool {
		return slices.Contains(inventory.LikelyOutput, file) && !mentionsSourceFolder(e.verdict.Output, file)
	})
	if len(files) > 0 {
		note := "\n[wavedeck: git ignores " + text.QuoteList(files) + " in the worktree, and ignored files are not part of the work]"
		found.detail += note
		if e.verdict.Output != "" {
			e.verdict.Output += note
		}
	}
	return found, nil
}

// mentionsSourceFolder reports whether the output names a folder such as src/build, which a pattern that was meant for
// build output has caught. Stack traces name installed packages all the time, so those do not count.
func mentionsSourceFolder(output, file string) bool {
	folders := strings.Split(path.Dir(file), "/")
	if len(folders) < 2 || slices.Contains(folders, "node_modules") || slices.Contains(folders, "site-packages") {
		return false
	}
	parent, last := folders[len(folders)-2], folders[len(folders)-1]
	return slices.Contains([]string{"build", "dist", "out", "target", "coverage", "vendor"}, last) &&
		(strings.Contains(output, parent+"/"+last) || strings.Contains(output, parent+"."+last))
}
