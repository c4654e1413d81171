package agents

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/proc"
)

var (
	// ErrLost means that there is no conversation to resume. Most agents save
	// none before their first prompt.
	ErrLost = errors.New("conversation not found")
	// errNoTranscript means that the profile cannot read conversations.
	errNoTranscript = errors.New("no transcript")
)

// Conversation identifies what an agent has saved. Store it, so that the next Find need not search.
type Conversation struct {
	ID   string `json:"id,omitempty"`
	Path string `json:"path,omitempty"` // the file that Usage reads: the transcript, except for opencode

	home *Home // for an agent that must be asked for its conversation
}

// Search is what is known about a conversation.
type Search struct {
	Conversation              // as far as known: the ID from NewSession, or an earlier result
	Worktree     string       // as in Launch
	Since        time.Time    // when the agent was started on it; older ones in the worktree are someone else's
	Agent        proc.Process // the agent, if it is running
	Home
}

// Entry is one step of a conversation.
type Entry struct {
	Role string `json:"role"` // user, assistant, tool (a call) or result
	Text string `json:"text"`
}

// Usage is the tokens that a conversation has spent. Input includes Cached.
type Usage struct {
	Input  int64 `json:"input_tokens"`
	Cached int64 `json:"cached_tokens"`
	Output int64 `json:"output_tokens"`
	// Cost is in US dollars, as the agent itself recorded it. It is zero if the agent records none.
	Cost float64 `json:"cost_usd,omitzero"`
}

// Tokens is the input and the output together. It is zero for nil.
func (u *Usage) Tokens() int64 {
	if u == nil {
		return 0
	}
	return u.Input + u.Output
}

// Add returns the sum of two usages. It is nil only if both are.
func (u *Usage) Add(other *Usage) *Usage {
	if other == nil {
		return u
	}
	sum := u.plus(other.Input, other.Cached, other.Output)
	sum.Cost += other.Cost
	return sum
}

// Find returns the conversation if it can be resumed now, or else ErrLost. It reads a few folders. For opencode
// it runs the program, which takes seconds. A defined agent counts as resumable if it has a resume command.
func (p *Profile) Find(s Search) (Conversation, error) {
	if p.find == nil {
		if len(p.custom.resume) == 0 {
			return Conversation{}, p.noResume()
		}
		return s.Conversation, nil
	}
	if !p.inDatabase && s.Path != "" && saved(s.Path) {
		return s.Conversation, nil
	}
	return p.find(s)
}

// Transcript reads a conversation that Find returned.
func (p *Profile) Transcript(c Conversation) ([]Entry, error) {
	if p.entries == nil {
		return nil, apperr.Errorf("%w: wavedeck cannot read the conversations of %s", errNoTranscript, p.Name).
			WithHint("read its screen with --history")
	}
	entries, err := p.entries(c)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w: %s has no transcript at %q", ErrLost, p.Name, c.Path)
	}
	return entries, err
}

// HasDroppedPrompt reports whether an agent that was just interrupted has forgotten its last prompt without a sign.
func (p *Profile) HasDroppedPrompt(s Search) bool {
	if !p.dropsUnanswered {
		return false
	}
	found, _ := p.Find(s)
	entries, _ := p.Transcript(found) // with no transcript, nothing was answered
	return len(entries) == 0 || entries[len(entries)-1].Role == "user"
}

// CountsTokens reports whether Usage can read the agent's conversations.
func (p *Profile) CountsTokens() bool { return p.usage != nil }

// Usage returns nil when the usage is not known. It makes one pass over the
// file at c.Path and starts no program.
func (p *Profile) Usage(c Conversation) *Usage {
	if p.usage == nil || c.Path == "" {
		return nil
	}
	u, err := p.usage(c)
	if err != nil {
		return nil
	}
	return u
}

// UsageOf is Usage for a caller that has no settings. They can define an agent that speaks ACP, but cannot change how
// another agent's transcript is read.
func UsageOf(agent string, c Conversation) *Usage {
	p := builtin(agent)
	if strings.HasPrefix(filepath.Base(c.Path), acpFilePrefix) {
		p = acpProfile(agent, "")
	}
	if p == nil {
		return nil
	}
	return p.Usage(c)
}

func (u *Usage) plus(input, cached, output int64) *Usage {
	if u == nil {
		u = &Usage{}
	}
	return &Usage{u.Input + input, u.Cached + cached, u.Output + output, u.Cost}
}

func saved(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Size() > 0
}

// atPath is Find for an agent whose transcript is where we told it to be.
func atPath(agent, id, path string) (Conversation, error) {
	if !saved(path) {
		return Conversation{}, lost(agent)
	}
	return Conversation{ID: id, Path: path}, nil
}

func lost(agent string) error {
	return fmt.Errorf("%w: %s has saved none for this worker", ErrLost, agent)
}

// Refresh is Find for the end of a turn. It follows a conversation that was replaced, as by /clear or /new:
// the turn has just been saved, so the agent's conversation is the one that was written last.
// It also brings up to date what Usage reads.
func (p *Profile) Refresh(s Search) (Conversation, error) {
	if p.inDatabase { // each search takes seconds
		return p.latest(s)
	}
	found, err := p.Find(s)
	if err != nil || p.latest == nil {
		return found, err
	}
	s.Conversation = found
	latest, err := p.latest(s)
	if errors.Is(err, ErrLost) {
		return found, nil
	}
	return latest, err
}
