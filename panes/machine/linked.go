package machine

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/panes/agents"
	"github.com/wavedeck/wavedeck/worktree"
)

// linked is another machine, which has the worker's record. See Machine for its methods.
type linked struct{ w *ledger.Worker }

// call makes a call about a worker on another machine, when only the error matters.
func call[Request any](ctx context.Context, w *ledger.Worker, method link.Method[Request, link.Nothing], request Request) error {
	_, err := method.Call(ctx, TargetOf(w), request)
	return err
}

func (m linked) Sync(ctx context.Context) (*ledger.Worker, error) {
	if err := call(ctx, m.w, SyncCall, link.Nothing{}); err != nil {
		return m.w, err
	}
	now := m.w.Load()
	return now, now.LoadErr
}

// callAndSync is for a call that changes the worker's record.
func (m linked) callAndSync(ctx context.Context, method link.Method[link.Nothing, link.Nothing]) error {
	err := call(ctx, m.w, method, link.Nothing{})
	if err == nil {
		_, err = m.Sync(ctx)
	}
	return err
}

// maxEdits bounds how often an edit is made again. A host changes the record only a few times in a turn.
const maxEdits = 50

// Update is ledger.UpdateElsewhere.
//
// The record is changed only on the worker's machine, under the lock that its host takes too. So the round protocol
// never crosses a network. An edit is made on a fresh copy, and the machine takes it only if the worker is still as
// that copy showed it. Otherwise the edit is made again. No lock on the machine ever waits for the network.
func Update(ctx context.Context, w *ledger.Worker, edit func(ledger.Edit) error) (*ledger.Worker, error) {
	id := rand.Text()
	w, err := linked{w}.Sync(ctx)
	for range maxEdits {
		if err != nil || w.LastEdit == id {
			return w, err
		}
		if err := edit(ledger.Edit{Worker: w}); errors.Is(err, ledger.ErrUnchanged) {
			return w, nil
		} else if err != nil {
			return w, err
		}
		w, err = offer(ctx, w, id)
	}
	return w, fmt.Errorf("worker %q keeps changing on machine %q", w.Name, w.PlacedOn())
}

// offer sends the edited record to its machine, and returns the worker as it then is.
func offer(ctx context.Context, edited *ledger.Worker, id string) (*ledger.Worker, error) {
	request, err := edited.KeepOffer(id)
	if err != nil {
		return edited, err
	}
	err = call(ctx, edited, EditCall, request)
	now := edited.Load()
	if errors.Is(err, link.ErrUnreachable) && now.LoadErr == nil {
		return linked{now}.Sync(ctx) // only the reply may have been lost
	}
	return now, errors.Join(err, now.LoadErr)
}

func (m linked) RetryID(purpose string) (string, func(), error) { return m.w.RetryID(purpose) }
func (m linked) files(repo *worktree.Repo) files                { return linkedFiles{repo, m.w} }
func (linked) SharesPorts() bool                                { return false }
func (m linked) EndHost(ctx context.Context) error              { return m.callAndSync(ctx, EndHostCall) }

func (m linked) Spawn(ctx context.Context, _ *ledger.Lock) error {
	return m.callAndSync(ctx, SpawnCall)
}

// RequireAgent leaves it to the host to say that its agent is missing.
func (linked) RequireAgent(context.Context, string) error { return nil }

// Processes is empty, because the worker's pids mean nothing here.
func (linked) Processes() proc.Tree { return proc.Tree{} }

// WithWorktreeLock takes no lock: there is no worktree here, and nobody may have to wait for the network.
func (linked) WithWorktreeLock(_ context.Context, do func() error) error { return do() }

func (m linked) RestoreWorktree(ctx context.Context, repo *worktree.Repo) (wasDeleted bool, err error) {
	if err := m.Prepare(ctx, repo); err != nil {
		return false, err
	}
	return MakeWorktreeCall.Call(ctx, TargetOf(m.w), link.Nothing{})
}

func (m linked) Dir() (string, error) {
	return "", apperr.Errorf("the worktree of %q is on machine %q", m.w.Name, m.w.PlacedOn()).
		WithHint(`"wavedeck exec %s" opens a shell in it`, m.w.Name)
}

func (m linked) EndAgent(ctx context.Context, grace time.Duration) error {
	return call(ctx, m.w, EndAgentCall, grace)
}

func (m linked) Conversation(ctx context.Context, agent string) (Conversation, error) {
	return ConversationCall.Call(ctx, TargetOf(m.w), agent)
}

func (m linked) Transcript(ctx context.Context) ([]agents.Entry, error) {
	return TranscriptCall.Call(ctx, TargetOf(m.w), link.Nothing{})
}

func (m linked) Usage() *agents.Usage      { return decodeUsage(m.w.Placement.Usage) }
func (m linked) TotalUsage() *agents.Usage { return decodeUsage(m.w.Placement.TotalUsage) }

func decodeUsage(said json.RawMessage) (usage *agents.Usage) {
	_ = json.Unmarshal(said, &usage) // the machine may not have said yet
	return usage
}

// Check runs in a verifier of its own over there, which goes on when the link is cut, and keeps its result. So the same
// check, asked for again, joins the same run.
func (m linked) Check(ctx context.Context, repo *worktree.Repo, check Check, runner Runner) (checked Checked, err error) {
	if check, err = check.withHookFiles(m.w); err != nil {
		return checked, err
	}
	commit, err := check.Commit(ctx, repo, m.w)
	if err != nil {
		return checked, err
	}
	id, settle, err := m.w.RetryID(fmt.Sprint(check, runner.Conditions))
	if err != nil {
		return checked, err
	}
	if err := m.Prepare(ctx, repo, commit); err != nil {
		return checked, err
	}
	check.ID = id
	checked, err = CheckCall.Transfer(ctx, TargetOf(m.w), check, nil, runner.Log)
	if !errors.Is(err, link.ErrUnreachable) {
		settle()
	}
	if f := checked.Failure; f != nil {
		f.Ending, f.Hook = text.Escape(f.Ending), text.Escape(f.Hook)
	}
	return checked, cmp.Or(err, checked.Error.Err())
}

func (m linked) StopCheck(ctx context.Context) error   { return m.endProcesses(ctx, StopCheckCall) }
func (m linked) EndCommands(ctx context.Context) error { return m.endProcesses(ctx, EndCommandsCall) }

// endProcesses makes the call, unless it would only make a new pod, in which nothing runs.
func (m linked) endProcesses(ctx context.Context, method link.Method[link.Nothing, link.Nothing]) error {
	if m.w.Link().Status().NoPod {
		return nil
	}
	return call(ctx, m.w, method, link.Nothing{})
}

func (m linked) Release(ctx context.Context) error {
	if !m.w.Placement.Pod || m.w.Checking || m.w.Pruned() {
		return nil
	}
	return call(ctx, m.w, ReleaseCall, link.Nothing{})
}

func (m linked) Remove(ctx context.Context) error {
	if m.w.Placement.Removed {
		return nil
	}
	return call(ctx, m.w, RemoveCall, link.Nothing{})
}

// ExecAction, after Verb, runs a command in a worktree. Its one argument holds the worker's folder and the command,
// encoded so that no login shell can change them.
const ExecAction = "exec"

func encodeExec(folder string, argv []string) string {
	return base64.StdEncoding.EncodeToString([]byte(strings.Join(append([]string{folder}, argv...), "\x00")))
}

// DecodeExec reads the argument of ExecAction.
func DecodeExec(argument string) (folder string, argv []string, err error) {
	decoded, err := base64.StdEncoding.DecodeString(argument)
	words := strings.Split(string(decoded), "\x00")
	return words[0], words[1:], err
}

// Command returns an ssh or kubectl command. Its one extra file keeps a closed worker's pod for as long as it is open.
func (m linked) Command(ctx context.Context, argv []string, onTerminal bool) (*exec.Cmd, error) {
	w := m.w
	hold, err := HoldCall.Start(ctx, TargetOf(w), link.Nothing{})
	if err != nil {
		return nil, err
	}
	defer hold.Close()
	transport, err := HoldCall.Call(ctx, TargetOf(w), link.Nothing{})
	if err != nil {
		return nil, err
	}
	held, err := hold.(*net.UnixConn).File()
	if err != nil {
		return nil, err
	}
	words := transport.Plain
	if onTerminal {
		words = transport.OnTerminal
	}
	script := "exec " + text.QuoteForAnyShell(transport.Bin, Verb, ExecAction, encodeExec(w.Placement.Folder, argv))
	cmd := exec.Command(words[0], append(words[1:], script)...)
	cmd.ExtraFiles = []*os.File{held}
	return cmd, cmd.Err
}
