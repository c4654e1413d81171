// Package model is a scripted model API for the real-agent tests. It speaks
// Anthropic Messages, OpenAI Responses, OpenAI Chat Completions and Gemini,
// and is never linked into wavedeck.
//
// The latest user message is the script, one directive a line:
//
//	RUN: command     call the agent's shell tool; `\n` in it is a new line
//	WAVEDECK: args   the same, for wavedeck as the brief's report command spells it
//	ESCALATE: cmd    the same, asking Codex to leave its sandbox
//	BACKGROUND: cmd  the same, asking Claude Code to leave it running
//	SLEEP: seconds   hold back the final answer
//	SAY: text        the final answer
//	FAIL: status     answer with this HTTP error
//
// Every reply claims 100 input and 10 output tokens.
package model

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Server is an http.Handler.
type Server struct {
	// Improvise, if set, gives the script for a message that has no directives.
	Improvise func(message string) string

	mu       sync.Mutex
	served   int
	requests []Request
}

// Requests returns those that were steps of a turn, oldest first.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// reply is a call of the shell tool if it has a command, and else a final answer.
type reply struct {
	id, model string
	text      string
	tool      string
	command   string
	verb      string
	delay     time.Duration
	status    int
}

var (
	directive     = regexp.MustCompile(`(?m)^[ \t]*(RUN|WAVEDECK|ESCALATE|BACKGROUND|SLEEP|SAY|FAIL): (.*)$`)
	reportCommand = regexp.MustCompile("(?m)(?:^|`)[ \t]*('?/[^`\n]*) report --status")
)

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	raw, err := io.ReadAll(r.Body)
	var b body
	if err != nil || json.Unmarshal(raw, &b) != nil {
		http.Error(w, "not a model request", http.StatusNotFound)
		return
	}
	path := r.URL.Path
	if strings.HasSuffix(path, "/count_tokens") || strings.HasSuffix(path, ":countTokens") {
		whole(w, `{"input_tokens":100,"totalTokens":100}`)
		return
	}
	req := b.reduce(s.Improvise)
	req.Body = string(raw)
	rep := reply{text: `{"title":"Scripted title"}`}
	s.mu.Lock()
	if req.shell != "" {
		rep = req.next()
		s.requests = append(s.requests, req)
	}
	s.served++
	rep.id, rep.model = strconv.Itoa(s.served), b.Model
	s.mu.Unlock()

	select {
	case <-time.After(rep.delay):
	case <-r.Context().Done():
		return
	}
	switch {
	case rep.status != 0:
		http.Error(w, fmt.Sprintf(`{"type":"error","error":{"type":"invalid_request_error","code":%d,"message":"scripted failure"}}`, rep.status), rep.status)
	case strings.HasSuffix(path, "/messages"):
		anthropic(w, rep, b.Stream)
	case strings.HasSuffix(path, "/responses"):
		responses(w, rep)
	case strings.HasSuffix(path, "/chat/completions"):
		chat(w, rep)
	case strings.HasSuffix(path, ":streamGenerateContent"):
		data(w, gemini(rep))
	case strings.HasSuffix(path, ":generateContent"):
		whole(w, gemini(rep))
	default:
		http.NotFound(w, r)
	}
}

// next is the first call that has no result yet, or else the final answer.
func (r Request) next() reply {
	final, calls := reply{text: "Finished."}, 0
	for _, d := range directive.FindAllStringSubmatch(r.script, -1) {
		switch verb, arg := d[1], strings.TrimSpace(d[2]); verb {
		case "SLEEP":
			final.delay, _ = time.ParseDuration(arg + "s")
		case "SAY":
			final.text = strings.ReplaceAll(arg, `\n`, "\n")
		case "FAIL":
			final.status, _ = strconv.Atoi(arg)
		default:
			if calls++; calls <= len(r.Results) {
				continue
			}
			if verb == "WAVEDECK" {
				spelled := reportCommand.FindStringSubmatch(strings.Join(r.Messages, "\n"))
				if spelled == nil {
					return reply{text: "No message gave me a report command."}
				}
				arg = spelled[1] + " " + arg
			}
			return reply{tool: r.shell, command: strings.ReplaceAll(arg, `\n`, "\n"), verb: verb}
		}
	}
	return final
}
