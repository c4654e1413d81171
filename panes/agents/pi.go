package agents

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"github.com/wavedeck/wavedeck/internal/ledger"
)

func pi() *Profile {
	// pi never asks. Every named mode counts as a bypass, so that pre-flight says so.
	bypass := mode{Permissions: Permissions{Bypass: true}}
	return &Profile{
		Name: "pi", Tested: "1.11.0", program: "pi", Settle: 50 * time.Millisecond, takesID: true,
		Interrupt: escapeKey(), Clear: ctrlC(), sendsStatus: true, hidesRetries: true,
		modes: map[string]mode{
			"": {}, "acceptEdits": bypass, "dontAsk": bypass, "auto": bypass, "bypassPermissions": bypass,
		},
		args:   piArgs,
		find:   func(s Search) (Conversation, error) { return atPath("pi", s.ID, piFile(s.Private, s.ID)) },
		latest: piLatest, look: piLook, entries: piEntries, usage: piUsage,
	}
}

func piHome() string { return configDir("PI_CODING_AGENT_DIR", ".pi/agent") }

//go:embed pi_extension.js
var piExtension []byte

func piArgs(l Launch, _ []string) (args, env []string, err error) {
	extension := filepath.Join(l.Private, "pi-extension.js")
	source := fmt.Appendf(slices.Clone(piExtension), "\nconst trusted = %q;\n", piTrust(l))
	if err := renameio.WriteFile(extension, source, 0o600); err != nil {
		return nil, nil, err
	}
	args = []string{"--session", piFile(l.Private, l.Session), "--session-dir", l.Private, "--extension", extension}
	return option(args, "--model", l.Model), nil, nil
}

// piTrust returns what the user told pi of the main checkout, for the extension to say of the worktree. pi keeps its
// answers by folder, and so would ask again for each worker.
func piTrust(l Launch) string {
	var answers map[string]*bool
	b, _ := os.ReadFile(filepath.Join(piHome(), "trust.json"))
	_ = json.Unmarshal(bytes.TrimPrefix(b, []byte("\ufeff")), &answers) // pi itself says what is wrong with the file
	if main := mainCheckout(l.Worktree); main != "" {
		for dir, last := filepath.Join(main, l.Dir), ""; dir != last; dir, last = filepath.Dir(dir), dir { // the nearest decides
			for path, isTrusted := range answers {
				if isTrusted != nil && ledger.SameFolder(path, dir) {
					return map[bool]string{true: "yes", false: "no"}[*isTrusted]
				}
			}
		}
	}
	if l.Trusted {
		return "yes"
	}
	return "undecided"
}

// piFile is the transcript of a conversation. After /new, pi names a file itself, and that name is the id.
func piFile(private, id string) string {
	if strings.HasSuffix(id, ".jsonl") {
		return filepath.Join(private, id)
	}
	return filepath.Join(private, "pi-"+id+".jsonl")
}

func piLatest(s Search) (Conversation, error) {
	// pi names a file for its time and its id, and puts it in its --session-dir.
	paths := writtenSince(append(under(s.Private, "*Z_*.jsonl"), s.Path), s.Since)
	if len(paths) == 0 || paths[0] == s.Path {
		return s.Conversation, nil
	}
	return Conversation{ID: filepath.Base(paths[0]), Path: paths[0]}, nil
}

func piLook(title string, rows []string) Reading {
	top, bottom, ok := ruledBox(rows, 4)
	if !ok || !strings.HasPrefix(title, "π") || len(rows)-bottom < 3 {
		return Reading{}
	}
	box := rows[top+1 : bottom]
	if len(box) > 1 && box[0] == "" { // a selector sits between the same rules, after a blank row
		return Reading{State: Dialog, Detail: firstWords(box, 1)}
	}
	r := Reading{State: Ready, Draft: box[0] != ""}
	end := lastRow(rows[:top], filled)
	if end < 0 {
		return r
	}
	last := rows[lastRow(rows[:end], blank)+1 : end+1]
	switch {
	case spins(last[0]) && strings.Contains(last[0], " Request refused with HTTP "): // from piExtension
		_, reason, _ := strings.Cut(strings.TrimSpace(last[0]), " ")
		r = Reading{State: Busy, Retrying: true, Detail: reason}
	case spins(last[0]) && strings.Contains(last[0], " Retrying ("):
		r = Reading{State: Busy, Retrying: true, Detail: "a request failed"}
		if failed := lastRow(rows[:end], begins(" Error: ")); failed >= 0 {
			r.Detail = paragraph(rows[failed:])
		}
	case spins(last[0]):
		return Reading{State: Busy}
	case strings.HasPrefix(last[0], " Steering: ") || strings.HasPrefix(last[0], " Follow-up: "):
		return Reading{State: Busy}
	case isAPIError(last[0]):
		r.State, r.Detail = Error, strings.Join(last, "")
	}
	return r
}

// isAPIError tells a failed request from pi's other errors, and from an answer that begins with "Error:".
func isAPIError(row string) bool {
	rest, ok := strings.CutPrefix(row, " Error: ")
	if !ok {
		return false
	}
	hasStatus := len(rest) > 3 && (rest[0] == '4' || rest[0] == '5') && rest[3] == ' '
	return hasStatus || rest == "Connection error." || strings.Contains(rest, "usage limit") ||
		strings.HasPrefix(rest, "Retry failed") || strings.HasPrefix(rest, "No API key")
}

func piEntries(c Conversation) ([]Entry, error) {
	type record struct {
		Message struct {
			Role    string
			Content content
		}
	}
	var t transcript
	err := eachRecord(c.Path, `"message"`, func(r record) bool {
		switch m := r.Message; m.Role {
		case "user", "assistant":
			t.blocks(m.Role, m.Content)
		case "toolResult":
			t.add("result", m.Content.text())
		}
		return true
	})
	return t, err
}

func piUsage(c Conversation) (total *Usage, err error) {
	type record struct {
		Message struct {
			Usage *struct {
				Input, Output, CacheRead, CacheWrite int64
				Cost                                 struct{ Total float64 }
			}
		}
	}
	err = eachRecord(c.Path, `"usage":{`, func(r record) bool {
		if u := r.Message.Usage; u != nil {
			total = total.plus(u.Input+u.CacheRead+u.CacheWrite, u.CacheRead, u.Output)
			total.Cost += u.Cost.Total
		}
		return true
	})
	return total, err
}
