package land

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/notice"
	"github.com/wavedeck/wavedeck/internal/secret"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/changes"
)

// keyOf changes when a remark is edited, so that it is read again.
func keyOf(r forge.Remark) string {
	sum := sha256.Sum256([]byte(strings.TrimSpace(r.Body)))
	return fmt.Sprintf("%s@%x", r.Key, sum[:4])
}

// trusts reports whether a remark's author may instruct the worker.
func (s Syncer) trusts(r forge.Remark) bool {
	return r.ByWriter || slices.ContainsFunc(append([]string{r.Author}, r.BotLogins...), func(login string) bool {
		return login != "" && slices.ContainsFunc(s.Reviewers, func(listed string) bool { return strings.EqualFold(listed, login) })
	})
}

// counts reports whether a remark is feedback for the worker.
func (s Syncer) counts(r forge.Remark) bool { return s.trusts(r) && !forge.IsMarked(r.Body) }

// readRemarks sets the facts about the remarks that count, and returns all remarks. Asking which threads are resolved is
// never free, so it is done only if that may keep a remark from the worker.
func (s Syncer) readRemarks(ctx context.Context, w *ledger.Worker, p *worker.PullRequest, mayAskOfThreads bool) ([]forge.Remark, error) {
	all, err := s.Forge.Remarks(ctx, p.Number)
	if err == nil {
		p.Settled, err = s.settledIn(ctx, all)
	}
	isNewInThread := func(r forge.Remark) bool { return r.Thread != "" && s.counts(r) && len(w.Untold(keyOf(r))) > 0 }
	if err == nil && mayAskOfThreads && slices.ContainsFunc(all, isNewInThread) {
		p.Resolved, err = s.Forge.ResolvedThreads(ctx, p.Number)
	}
	p.Remarks = nil
	for _, r := range all {
		if isResolved := r.Thread != "" && slices.Contains(p.Resolved, r.Thread); s.counts(r) && !isResolved {
			p.Remarks = append(p.Remarks, worker.Remark{Key: keyOf(r), Author: r.Author, ByBot: len(r.BotLogins) > 0, RequestsChanges: r.RequestsChanges})
		}
	}
	return all, err
}

// settledIn lists what wavedeck's answers say that its workers have dealt with, on this machine or another.
func (s Syncer) settledIn(ctx context.Context, remarks []forge.Remark) (settled []string, err error) {
	for _, r := range remarks {
		digests := forge.SettledIn(r.Body)
		if len(digests) == 0 {
			continue
		}
		if isOurs, err := forge.TrustsMarksOf(ctx, s.Forge, r.Author); err != nil {
			return nil, err
		} else if isOurs {
			settled = sortedSet(settled, digests)
		}
	}
	return settled, nil
}

// nextRound is the number of the round that feedback will open. A worker that has not begun gets it with its brief.
func nextRound(w *ledger.Worker) int {
	if !w.HasBegun() {
		return 1
	}
	return w.RoundNumber() + 1
}

// Feedback is a message that is due to a worker.
type Feedback struct {
	briefs.Feedback
	Keys          []string // to record as told; empty if the forge no longer has anything to send
	SpendsAttempt bool
}

// Feedback reads the pull request again, and returns as much of what the worker has not had as one message holds.
func (s Syncer) Feedback(ctx context.Context, w *ledger.Worker) (f Feedback, err error) {
	err = editOpenPull(ctx, w, func(w *ledger.Worker, p *worker.PullRequest) error {
		f.Ref = p.Ref()
		if len(w.FailuresToHear()) > 0 {
			if err := s.addFailures(ctx, w, &f); err != nil {
				return err
			}
			if isLookedAfter := w.Spec.Source == p.URL; isLookedAfter && len(f.Keys) > 0 && len(p.Owed) == 0 { // it has no issue to speak on
				p.Owed = []worker.Owed{{Key: f.Keys[0], Round: nextRound(w)}}
			}
		}
		if untold, _ := w.UntoldRemarks(); len(untold) == 0 {
			return nil
		}
		all, err := s.readRemarks(ctx, w, p, true)
		if err == nil && w.MustHearOfRemarks() {
			s.addRemarks(w, all, &f)
		}
		return err
	})
	return f, err
}

func (s Syncer) addFailures(ctx context.Context, w *ledger.Worker, f *Feedback) error {
	const mostJobs = 10
	jobs, err := s.readCI(ctx, w, w.PullRequest())
	if err != nil {
		return err
	}
	names := sortedSet(w.FailuresToHear())
	names = names[:min(len(names), mostJobs)]
	for _, job := range jobs {
		if job.State != forge.Failed || !slices.Contains(names, job.Name) {
			continue
		}
		output, err := s.Forge.JobOutput(ctx, job)
		if err != nil {
			return err
		}
		f.FailedJobs = append(f.FailedJobs, briefs.FailedJob{Name: job.Name, Summary: job.Summary, Output: output})
		f.Keys, f.SpendsAttempt = append(f.Keys, w.CIKey(job.Name)), true
	}
	return nil
}

// addRemarks adds each new remark after the earlier ones of its thread, and notes that the thread is owed an answer.
func (s Syncer) addRemarks(w *ledger.Worker, all []forge.Remark, f *Feedback) {
	const mostBytes = 256 << 10
	p := w.PullRequest()
	untold, byPerson := w.UntoldRemarks()
	f.SpendsAttempt = f.SpendsAttempt || !byPerson
	size, shown := 0, map[string]bool{}
	for i, r := range all {
		at := slices.IndexFunc(untold, func(u worker.Remark) bool { return u.Key == keyOf(r) })
		if at < 0 || size > mostBytes {
			continue
		}
		id := cmp.Or(r.Thread, conversation)
		t := slices.IndexFunc(f.Threads, func(t briefs.Thread) bool { return t.ID == id })
		if t < 0 {
			t, f.Threads = len(f.Threads), append(f.Threads, briefs.Thread{ID: id, Path: r.Path, StartLine: r.StartLine, Line: r.Line})
		}
		for j, said := range all[:i+1] {
			// A writer who replies has read what an outsider said, but not what that was changed to later. A bot replies to anyone.
			isVouchedFor := len(r.BotLogins) == 0 && !said.UpdatedAt.After(r.CreatedAt)
			isContext := r.Thread != "" && said.Thread == r.Thread && (s.trusts(said) || isVouchedFor)
			isEarlierAnswer := !w.HasBegun() && said.Thread == r.Thread && s.trusts(said) && forge.IsMarked(said.Body) // maybe a question
			if (j == i || isContext || isEarlierAnswer) && !shown[said.Key] {
				shown[said.Key], size = true, size+len(said.Body)
				f.Threads[t].Remarks = append(f.Threads[t].Remarks, briefs.Remark{
					Author: said.Author, Body: said.Body, IsNew: j == i, ByOutsider: !s.trusts(said), RequestsChanges: said.RequestsChanges,
				})
			}
		}
		if f.Keys = append(f.Keys, keyOf(r)); r.RequestsChanges {
			f.Keys = append(f.Keys, w.RequestKey(untold[at]))
		}
		p.Owed = slices.DeleteFunc(p.Owed, func(o worker.Owed) bool { return o.Thread == r.Thread })
		p.Owed = append(p.Owed, worker.Owed{Key: keyOf(r), Thread: r.Thread, Round: nextRound(w)})
	}
}

// PostAnswers posts the worker's answer in each thread that it was sent. If it wrote none, or did not finish, its note goes in
// the thread if there is only one, and else in the conversation.
func (s Syncer) PostAnswers(ctx context.Context, w *ledger.Worker, notify notice.Func) error {
	return editOpenPull(ctx, w, func(w *ledger.Worker, p *worker.PullRequest) error {
		due := w.AnswersDue()
		if len(due) > 0 && s.PostsComments {
			if err := s.post(ctx, w, due); forge.MayPass(err) || ledger.IsDiskFull(err) || ctx.Err() != nil {
				return cmp.Or(err, ctx.Err())
			} else if err != nil {
				notify.Warnf("the answers of %s were not posted on %s: %v", w.Name, p.Ref(), err)
			}
			p.Answered = w.FinalID()
		}
		p.Owed = slices.DeleteFunc(p.Owed, func(o worker.Owed) bool { return slices.Contains(due, o) })
		return nil
	})
}

func (s Syncer) post(ctx context.Context, w *ledger.Worker, due []worker.Owed) error {
	answers, err := answersTo(w, due)
	if err != nil || len(answers) == 0 {
		return err
	}
	known, err := changes.KnownSecrets(ctx, s.Repo, w)
	if err != nil {
		return err
	}
	secrets, err := changes.SecretsIn(ctx, s.Repo, known, w.BaseRef(), strings.Join(slices.Collect(maps.Values(answers)), "\n"))
	if err != nil {
		return err
	}
	number := w.PullRequest().Number
	posted, err := forge.PullComments(ctx, s.Forge, number)
	if err != nil {
		return err
	}
	lead := "The worker reported " + string(w.Final().Status) + ", and says:"
	if w.Final().Status == worker.StatusDone {
		lead = fmt.Sprintf("The worker answers, as of %.12s:", w.Pushed.Head)
	}
	dealtWith := slices.Clone(w.Told)
	if w.Spec.Source == w.PullURL() && w.Final().Status != worker.StatusDone { // this is the notice that calls a person
		dealtWith = append(dealtWith, w.NoticeKey())
	}
	var errs []error
	for _, thread := range slices.Sorted(maps.Keys(answers)) {
		key := fmt.Sprintf("answer-%s-%s", cmp.Or(thread, conversation), due[len(due)-1].Key)
		post := forge.NewPost(key, secrets, forge.Own(lead), forge.Quoted(answers[thread]), forge.Own(forge.Settled(worker.ShortDigests(dealtWith...))))
		err := post.Once(ctx, s.Forge, posted, func(body secret.Masked) error { return s.Forge.Reply(ctx, number, thread, body) })
		if errs = append(errs, err); StopsSync(err) {
			return err
		}
	}
	return errors.Join(errs...)
}

// answersTo returns the text to post, by thread.
func answersTo(w *ledger.Worker, due []worker.Owed) (map[string]string, error) {
	answers := map[string]string{}
	for round := due[0].Round; round <= len(w.Rounds); round++ {
		for _, report := range w.FinalsOf(round) {
			file, err := w.ReportText(report)
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
			replies := parseAccount(file).replies
			for _, o := range due {
				if reply := replies[cmp.Or(o.Thread, conversation)]; reply != "" {
					answers[o.Thread] = reply
				}
			}
		}
	}
	if final := w.Final(); final.Note != "" && (len(answers) == 0 || final.Status != worker.StatusDone) {
		thread := ""
		if len(due) == 1 {
			thread = due[0].Thread
		}
		answers[thread] = strings.TrimSpace(answers[thread] + "\n\n" + final.Note)
	}
	return answers, nil
}
