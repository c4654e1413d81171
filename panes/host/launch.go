package host

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/gate/changes"
	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/crashpoint"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/panes/agents"
)

// maxArgument is the most that Linux passes in one argument.
const maxArgument = 128<<10 - 1

// NewLaunch returns the record of a launch that is about to be made.
func NewLaunch() *ledger.Launch {
	now := time.Now()
	return &ledger.Launch{Token: rand.Text(), At: now, Since: now, Activity: ledger.Launching}
}

func identify(pid int) ledger.Process {
	p, _ := proc.Identify(pid) // a child is there until it is waited for; the token covers the rest
	return ledger.Process(p)
}

func (h *host) identify() (ports *ledger.Lock, err error) {
	h.run = *NewLaunch()
	h.run.Host = self()
	h.run.Port, ports, err = h.ref.WorkerPort()
	return ports, err
}

// begin records the token before any process carries it, together with the edit that prepares the launch.
func (h *host) begin(activity ledger.Activity, edit func(ledger.Edit) error) (*ledger.Worker, error) {
	return h.ref.Update(context.TODO(), func(e ledger.Edit) error {
		if !e.StoppedAt.IsZero() || h.told.Err() != nil {
			return errStopped
		}
		h.record(e)
		e.Launch.Activity, e.Launch.Since = activity, time.Now()
		e.Prepared = activity != ledger.Preparing
		return edit(e)
	})
}

// start runs argv in the pane, in the worktree, with the worker's environment.
func (h *host) start(argv, env []string) (ledger.Process, error) {
	bin := h.ref.Ledger.BinPath()
	cmd := exec.Command(argv[0], argv[1:]...)
	if argv[0] == filepath.Base(bin) {
		cmd.Path, cmd.Err = bin, nil
	}
	cmd.Dir = h.ref.Worktree()
	cmd.Env = append(cmd.Environ(),
		"TERM=xterm-256color",
		"PATH="+filepath.Dir(bin)+string(os.PathListSeparator)+os.Getenv("PATH"),
		"WAVEDECK_WORKER="+h.ref.Name,
		"WAVEDECK_REPORTS="+h.ref.ReportsDir(),
		"WAVEDECK_BRIEF="+h.ref.BriefFile(),
		"WAVEDECK_BIN="+bin,
		"WAVEDECK_PORT="+strconv.Itoa(h.run.Port),
		tokenName+"="+h.run.Token)
	cmd.Env = append(cmd.Env, env...)
	if err := h.pane.Start(cmd); errors.Is(err, fs.ErrNotExist) && !filepath.IsAbs(cmd.Path) {
		return ledger.Process{}, fmt.Errorf("no %s at the top of its worktree, which has only what is committed", cmd.Path)
	} else if err != nil {
		return ledger.Process{}, err
	}
	root := identify(cmd.Process.Pid)
	crashpoint.Hit("launch")
	return root, nil
}

// launched records the agent. Failing to is no reason to end it: its token is on record.
func (h *host) launched(root ledger.Process, edit func(ledger.Edit)) {
	if _, err := h.ref.Update(context.TODO(), func(e ledger.Edit) error { e.Launch.Agent = root; edit(e); return nil }); err != nil {
		log.Print(err)
	}
}

func (h *host) setUp() error {
	for _, command := range h.ref.Load().Spec.SetupCommands(h.settings.Setup) {
		if _, err := h.begin(ledger.Preparing, func(ledger.Edit) error { return nil }); err != nil {
			return err
		}
		root, err := h.start(verify.Shell(command), nil)
		if err == nil {
			err = h.attend(root, func(context.Context) {})
		}
		if err != nil {
			return fmt.Errorf("%w in setup", err)
		}
	}
	if w := h.ref.Load(); len(h.ref.Load().Spec.SetupCommands(h.settings.Setup)) > 0 && len(w.Rounds) == 0 {
		return noteLeftovers(w)
	}
	return nil
}

// noteLeftovers records what setup has changed, so that this alone does not pass for the worker's work.
func noteLeftovers(w *ledger.Worker) error {
	work, err := changes.DiffStat(context.TODO(), w)
	if err != nil || len(work.Files) == 0 {
		return err
	}
	_, err = w.Update(context.TODO(), func(e ledger.Edit) error {
		e.SetupTree, e.SetupLeft = work.Tree, nil
		for _, change := range work.Files[:min(len(work.Files), 100)] {
			e.SetupLeft = append(e.SetupLeft, change.Path)
		}
		return nil
	})
	return err
}

// PlainArgv puts text in place of each argument that is {brief}, or ends in ={brief}. It is never put inside a longer
// argument, which a shell might read.
func PlainArgv(command []string, text string) ([]string, error) {
	argv := make([]string, len(command))
	for i, arg := range command {
		flag, ok := strings.CutSuffix(arg, "{brief}")
		if ok && (flag == "" || flag[0] == '-' && strings.HasSuffix(flag, "=")) {
			if arg = flag + text; len(arg) > maxArgument {
				return nil, apperr.Errorf("the brief is over the 128 KiB limit of one argument").
					WithHint("have the command read the file $WAVEDECK_BRIEF instead of {brief}")
			}
		}
		argv[i] = arg
	}
	return argv, nil
}

// runPlain runs a command that is not typed to: its launch is the delivery of its one queued message.
func (h *host) runPlain(w *ledger.Worker) error {
	var argv []string
	_, err := h.begin(ledger.Busy, func(e ledger.Edit) error {
		if len(e.Queue) == 0 {
			return errors.New("its message was cancelled")
		}
		text, err := e.Text(e.Queue[0])
		if err != nil {
			return err
		}
		if argv, err = PlainArgv(append(e.Spec.Command, e.Spec.Args...), text); err != nil {
			return err
		}
		if err := e.BeginTyping(); err != nil {
			return err
		}
		return e.OpenRound()
	})
	if err != nil {
		return err
	}
	root, err := h.start(argv, nil)
	if err != nil {
		return err
	}
	h.launched(root, func(e ledger.Edit) { e.Current().StartedAt = time.Now() })
	return h.attend(root, func(ctx context.Context) { h.listeners.Go(func() { h.listen(ctx, w.Spec, nil) }) })
}

func (h *host) runAgent(w *ledger.Worker) error {
	profile, err := agents.Lookup(w.Spec.Agent, h.settings.Agents)
	if err != nil {
		return err
	}
	w, err = h.begin(ledger.Launching, func(e ledger.Edit) error {
		if !e.Conversation.Begun {
			e.Conversation = ledger.Conversation{ID: profile.NewSession(), Since: time.Now()}
		}
		return nil
	})
	if err != nil {
		return err
	}
	argv, env, err := profile.Command(agents.Launch{
		Model: w.Spec.Model, Mode: w.Spec.PermissionMode, Args: w.Spec.Args, Dispatch: w.Spec.MayDispatch(),
		Bin: w.Ledger.BinPath(), Reports: w.ReportsDir(), Worktree: w.Worktree(), Private: w.Path(),
		Checks: w.Spec.Check, Review: w.Spec.Kind == ledger.KindReview,
		Session: w.Conversation.ID, Resume: w.Conversation.Begun,
	})
	if err != nil {
		return err
	}
	root, err := h.start(argv, env)
	if err != nil {
		return err
	}
	h.launched(root, func(ledger.Edit) {})
	d := newDriver(h, profile, w.Spec, root)
	d.resuming = w.Conversation.Begun
	return h.attend(root, func(ctx context.Context) {
		h.listeners.Go(func() { h.listen(ctx, w.Spec, d.news) })
		d.drive(ctx)
	})
}
