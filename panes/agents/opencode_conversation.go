package agents

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"
	"github.com/wavedeck/wavedeck/internal/ledger"
)

// askOpencode runs the program, the only reader of its database. The answer
// goes to a file, because opencode exits before it has filled a pipe. It loads plugins from the worktree, so a
// sandboxed one is asked in its sandbox.
func askOpencode(home *Home, dir string, answer any, args ...string) error {
	out, err := os.CreateTemp("", "wavedeck-opencode-")
	if err != nil {
		return err
	}
	defer out.Close()
	if err := os.Remove(out.Name()); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "opencode", args...)
	cmd.Dir = dir
	if home != nil && home.Run != nil {
		if cmd, err = home.Run(ctx, cmd.Args...); err != nil {
			return err
		}
	}
	cmd.Stdout = out
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("opencode %s: %w", args[0], err)
	}
	// With no sessions it prints nothing.
	if err := json.NewDecoder(io.NewSectionReader(out, 0, 1<<62)).Decode(answer); err != nil && err != io.EOF {
		return fmt.Errorf("opencode %s: %w", args[0], err)
	}
	return nil
}

// opencodeUsageFile is the Path of an opencode conversation. Asking opencode takes seconds,
// so Refresh saves the usage there for Usage to read.
func opencodeUsageFile(private, id string) string {
	return filepath.Join(private, "opencode-usage-"+filepath.Base(id)+".json")
}

// opencodeFind looks for the search's id. With none, it takes the conversation that was written last
// among those that began in the worktree since the launch.
func opencodeFind(s Search) (Conversation, error) {
	var sessions []struct { // the latest first
		ID, Directory string
		Created       int64
	}
	err := askOpencode(&s.Home, s.Worktree, &sessions, "session", "list", "--format", "json", "--max-count", "10000")
	if err != nil {
		return Conversation{}, err
	}
	for _, session := range sessions {
		sinceLaunch := session.Created >= s.Since.UnixMilli()
		if session.ID == s.ID || s.ID == "" && sinceLaunch && ledger.SameFolder(session.Directory, s.Worktree) {
			return Conversation{ID: session.ID, Path: opencodeUsageFile(s.Private, session.ID), home: &s.Home}, nil
		}
	}
	return Conversation{}, lost("opencode")
}

// opencodeLatest also saves the conversation's usage.
func opencodeLatest(s Search) (Conversation, error) {
	s.ID = ""
	c, err := opencodeFind(s)
	if err != nil {
		return c, err
	}
	messages, err := opencodeMessages(c)
	if err != nil {
		return c, err
	}
	total := &Usage{}
	for _, m := range messages {
		t := m.Info.Tokens
		total = total.plus(t.Input+t.Cache.Read+t.Cache.Write, t.Cache.Read, t.Output+t.Reasoning)
		total.Cost += m.Info.Cost
	}
	b, err := json.Marshal(total)
	if err != nil {
		return c, err
	}
	return c, renameio.WriteFile(c.Path, b, 0o600)
}

func opencodeUsage(c Conversation) (*Usage, error) {
	f, err := openAgentFile(c.Path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	total := &Usage{}
	return total, json.NewDecoder(f).Decode(total)
}

type opencodeMessage struct {
	Info struct {
		Role   string
		Cost   float64
		Tokens struct {
			Input, Output, Reasoning int64
			Cache                    struct{ Read, Write int64 }
		}
	}
	Parts []struct {
		Type, Text, Tool string
		State            struct {
			Input  json.RawMessage
			Output string
		}
	}
}

func opencodeMessages(c Conversation) ([]opencodeMessage, error) {
	if c.ID == "" {
		return nil, lost("opencode")
	}
	var export struct{ Messages []opencodeMessage }
	err := askOpencode(c.home, "", &export, "export", c.ID)
	return export.Messages, err
}

func opencodeEntries(c Conversation) ([]Entry, error) {
	messages, err := opencodeMessages(c)
	var t transcript
	for _, m := range messages {
		for _, part := range m.Parts {
			switch part.Type {
			case "text":
				t.add(m.Info.Role, part.Text)
			case "tool":
				t.call(part.Tool, part.State.Input)
				t.add("result", part.State.Output)
			}
		}
	}
	return t, err
}
