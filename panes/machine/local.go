package machine

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/crashpoint"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/agents"
	"github.com/wavedeck/wavedeck/panes/pool"
	"github.com/wavedeck/wavedeck/panes/workspace"
	"github.com/wavedeck/wavedeck/worktree"
)

const (
	// HostVerb is the hidden verb of a worker's host. Its argument is the worker's folder.
	HostVerb = "_host"
	// LaunchVariable marks a launch's processes. Some agents hide any name with TOKEN from their tools.
	LaunchVariable = "WAVEDECK_RUN"
	// EndGrace is the time between SIGTERM and SIGKILL.
	EndGrace = 2 * time.Second
)

// Local is the machine that this process runs on. See Machine for its methods.
type Local struct{ w *ledger.Worker }

func (m Local) Sync(context.Context) (*ledger.Worker, error)           { return m.w, nil }
func (Local) RetryID(string) (string, func(), error)                   { return "", func() {}, nil }
func (Local) Prepare(context.Context, *worktree.Repo, ...string) error { return nil }
func (Local) Release(context.Context) error                            { return nil }
func (Local) Remove(context.Context) error                             { return nil }
func (Local) SharesPorts() bool                                        { return true }
func (m Local) files(repo *worktree.Repo) files                        { return localFiles{repo, m.w} }

func (m Local) WithWorktreeLock(ctx context.Context, do func() error) error {
	return m.w.Ledger.WithRepoLock(ctx, do)
}

func (m Local) RestoreWorktree(ctx context.Context, repo *worktree.Repo) (wasDeleted bool, err error) {
	wasDeleted = repo.IsLost(m.w.Worktree())
	return wasDeleted, MakeWorktree(ctx, repo, m.w, func() (*ledger.Worker, error) { return m.w, nil })
}

// MakeWorktree creates the worker's worktree here, if it is missing. It first calls recordBranch, under the same lock, so
// there is never a branch that belongs to no worker, or to two.
func MakeWorktree(ctx context.Context, repo *worktree.Repo, w *ledger.Worker, recordBranch func() (*ledger.Worker, error)) error {
	included, err := repo.Included(ctx, w.Worktree())
	if err != nil {
		return err
	}
	confinement, checkout := workspace.ConfinementOf(w), pool.OfWorker(w.WorkerDir)
	filling := checkout.Through(confinement.Git(repo), included, w.Spec.Deps)
	lock, err := w.Ledger.LockRepo(ctx)
	if err != nil {
		return err
	}
	unlocked := &unlockedFiller{Filler: checkout, ledger: w.Ledger, unlock: sync.OnceFunc(lock.Unlock)}
	if w.Launch == nil { // the caller has the host's lock, which keeps others from this worktree
		filling = filling.FilledBy(unlocked)
	}
	if w, err = recordBranch(); err == nil {
		err = filling.Create(ctx, w.Worktree(), w.Branch, w.FirstCommit())
		crashpoint.Hit("worktree")
	}
	unlocked.unlock()
	if err == nil {
		err = confinement.ReadyCheckout(ctx, repo, w.Worktree(), w.Branch, w.Spec.BaseBranch)
	}
	if err != nil {
		return err
	}
	return checkout.Include(repo)
}

// An unlockedFiller lets go of the repository's lock before it writes the files, so that a wave's workers are made side by
// side. After a failure it has the lock again, for the clean-up.
type unlockedFiller struct {
	worktree.Filler
	ledger *ledger.Ledger
	unlock func()
}

func (f *unlockedFiller) Fill(ctx context.Context, empty worktree.EmptyCheckout) error {
	f.unlock()
	err := f.Filler.Fill(ctx, empty)
	if err == nil {
		return nil
	}
	lock, lockErr := f.ledger.LockRepo(context.WithoutCancel(ctx))
	if lockErr == nil {
		f.unlock = sync.OnceFunc(lock.Unlock)
	}
	return errors.Join(err, lockErr)
}

func (m Local) Dir() (string, error) {
	repo := worktree.Locate(m.w.Ledger.Checkout)
	if _, err := os.Stat(m.w.Worktree()); err != nil || repo != nil && repo.IsLost(m.w.Worktree()) {
		return "", apperr.Errorf("the worktree of %q was deleted", m.w.Name).
			WithHint(`"wavedeck resume %s" makes it again`, m.w.Name)
	}
	return m.w.Worktree(), nil
}

func (m Local) Command(ctx context.Context, argv []string, _ bool) (*exec.Cmd, error) {
	if _, err := m.Dir(); err != nil {
		return nil, err
	}
	return workspace.UserCommand(ctx, m.w, argv)
}

func (m Local) EndCommands(context.Context) error {
	return proc.Tree{Token: workspace.UserCommandMark(m.w), Dir: m.w.Worktree()}.End(EndGrace)
}

func (m Local) Spawn(_ context.Context, lock *ledger.Lock) error {
	host, err := StartHost(m.w)
	if err != nil {
		return err
	}
	defer host.Close()
	return host.Begin(lock)
}

// StartDetached starts a process of wavedeck's own in the folder dir, with a new log. It inherits the files.
func StartDetached(l *ledger.Ledger, argv []string, dir, logPath string, files []*os.File) error {
	log, err := os.OpenFile(logPath, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	env := append(proc.CleanEnv(os.Environ()), "WAVEDECK_HOME="+l.Home)
	return proc.Detached{Argv: argv, Dir: dir, Env: env, Stderr: log, Files: files}.Start()
}

func (m Local) Processes() proc.Tree {
	if m.w.Launch == nil {
		return proc.Tree{}
	}
	return LaunchProcesses(m.w.WorkerDir, m.w.Launch.Token, m.w.Launch.Agent)
}

// LaunchProcesses is a launch's agent and all its descendants. It leaves out the hosts and checks of the workers that
// this one dispatched.
func LaunchProcesses(dir ledger.WorkerDir, token string, agent worker.Process) proc.Tree {
	return proc.Tree{
		Root:    proc.Process(agent),
		Token:   LaunchVariable + "=" + token,
		Dir:     dir.Worktree(),
		Exclude: isHostOrVerifier,
	}
}

func isHostOrVerifier(argv []string) bool {
	return len(argv) > 2 && (argv[1] == HostVerb || argv[1] == ledger.VerifyVerb)
}

// EndLostProcesses ends the hosts, agents and checks of a deleted ledger in this one's place. They would write in the
// folders of new workers. The caller holds LockRepo, and the ledger has no worker yet.
func EndLostProcesses(l *ledger.Ledger) error {
	folder := l.Dir() + "/"
	return proc.Tree{
		Token:   "WAVEDECK_REPORTS=" + folder,
		Include: func(argv []string) bool { return isHostOrVerifier(argv) && strings.HasPrefix(argv[2], folder) },
	}.End(EndGrace)
}

func (m Local) EndAgent(_ context.Context, grace time.Duration) error {
	return m.Processes().End(grace)
}

func (m Local) EndHost(context.Context) error {
	for began := time.Now(); ; time.Sleep(10 * time.Millisecond) { // a lock's release makes no event
		hosted := m.w.Hosted()
		w := m.w.Load()
		tree := Of(w).Processes() // it may have been placed meanwhile
		if w.LoadErr != nil {
			tree.Token = "WAVEDECK_REPORTS=" + w.ReportsDir()
		}
		if err := tree.End(EndGrace); err != nil || !hosted {
			return err
		}
		switch waited := time.Since(began); {
		case waited > 5*EndGrace:
			return apperr.Errorf("the host of worker %q does not end", w.Name).WithHint("see %s", w.Path("host.log"))
		case waited > 2*EndGrace && w.Launch != nil && proc.Process(w.Launch.Host).Alive():
			if err := syscall.Kill(w.Launch.Host.PID, syscall.SIGKILL); err != nil && !errors.Is(err, syscall.ESRCH) {
				return err
			}
		}
	}
}

func (Local) Check(ctx context.Context, _ *worktree.Repo, check Check, runner Runner) (Checked, error) {
	return runner.Run(ctx, check)
}

func (m Local) StopCheck(context.Context) error { return CheckProcesses(m.w.WorkerDir).End(EndGrace) }

// CheckProcesses is everything that the worker's checks have started. The token is the same in each verification, so it
// also finds what a killed verifier left behind.
func CheckProcesses(w ledger.WorkerDir) proc.Tree {
	name := filepath.Join(w.Ledger.ChecksDir(), w.FolderName())
	return proc.Tree{Token: fmt.Sprintf("WAVEDECK_CHECK=%.12x", sha256.Sum256([]byte(name)))}
}

func (m Local) profile(ctx context.Context, agent string) (*agents.Profile, error) {
	s, err := workspace.Settings(ctx, m.w)
	if err != nil {
		return nil, err
	}
	return agents.Lookup(agent, s.Agents)
}

func (m Local) RequireAgent(ctx context.Context, agent string) error {
	profile, err := m.profile(ctx, agent)
	if err == nil {
		_, err = profile.Installed()
	}
	return err
}

func (m Local) Conversation(ctx context.Context, agent string) (Conversation, error) {
	profile, err := m.profile(ctx, agent)
	if err != nil {
		return Conversation{}, err
	}
	found, err := profile.Find(workspace.ConversationOf(m.w))
	if errors.Is(err, agents.ErrLost) {
		return Conversation{IsLost: true}, nil
	}
	return Conversation{Conversation: found}, err
}

// ReadHistoryHint is for a worker, by name, whose transcript cannot be read.
const ReadHistoryHint = `"wavedeck read %s --history" prints its screen and scrollback`

func (m Local) Transcript(ctx context.Context) (entries []agents.Entry, err error) {
	profile, err := m.profile(ctx, m.w.Spec.Agent)
	if err != nil {
		return nil, err
	}
	found, err := profile.Find(workspace.ConversationOf(m.w))
	if err == nil {
		entries, err = profile.Transcript(found)
	}
	if err != nil {
		return nil, apperr.Errorf("worker %q: %w", m.w.Name, err).WithHint(ReadHistoryHint, m.w.Name)
	}
	return entries, nil
}

func (m Local) Usage() *agents.Usage {
	if m.w.Conversation.Transcript == "" {
		return nil
	}
	return agents.UsageOf(m.w.Spec.Agent, agents.Conversation{ID: m.w.Conversation.ID, Path: m.w.Conversation.Transcript})
}

func (m Local) TotalUsage() (total *agents.Usage) {
	for _, transcript := range m.w.Transcripts() {
		total = total.Add(agents.UsageOf(transcript.Agent, agents.Conversation{Path: transcript.Path}))
	}
	return total
}
