// Package model is a scripted model API for the real-agent tests. It speaks
// Anthropic Messages, OpenAI Responses, OpenAI Chat Completions and Gemini,
// and is never linked into wavedeck.
//
// The latest user message is the script, with one directive on a line.
// In an argument, `\n` stands for a new line.
//
//	RUN: command         call the agent's shell tool
//	WAVEDECK: args       the same, for wavedeck as the brief's report command spells it
//	ESCALATE: command    the same, asking Codex to leave its sandbox
//	BACKGROUND: command  the same, asking Claude Code to leave it running
//	WRITE: path text     call the agent's tool that writes a file
//	CALL: tool json      call any tool with these arguments
//	SLEEP: seconds       delay the final answer
//	HOLD: anything       delay the final answer until the test calls Release
//	SAY: text            the final answer
//	FAIL: status         answer with this HTTP error instead
//	LIMIT: seconds       answer with the API's usage limit instead, which resets after that long
//
// With Server.Obedient, a message with no directive is read as a brief and followed literally.
// Every reply claims 100 input and 10 output tokens.
package model

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Server is an http.Handler. Set its fields before the first request.
type Server struct {
	// Improvise, if set, gives the script for a message that has no directives.
	Improvise func(message string) string
	// Obedient makes the model follow wavedeck's own words when a message has no script.
	Obedient bool

	mu       sync.Mutex
	served   int
	requests []Request
	released chan struct{}
}

// Requests returns the requests that were steps of a turn, oldest first.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Release lets every answer that HOLD delays go out, now and from now on.
func (s *Server) Release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	select {
	case <-s.releasedLocked(): // already released
	default:
		close(s.released)
	}
}

func (s *Server) releasedLocked() chan struct{} {
	if s.released == nil {
		s.released = make(chan struct{})
	}
	return s.released
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	raw, err := io.ReadAll(r.Body)
	var b body
	if err != nil || json.Unmarshal(raw, &b) != nil {
		http.Error(w, "not a model request", http.StatusNotFound)
		return
	}
	path := r.URL.Path
	if strings.HasSuffix(path, "/count_tokens") || strings.HasSuffix(path, ":countTokens") {
		sendJSON(w, `{"input_tokens":100,"totalTokens":100}`)
		return
	}
	request := b.toRequest(s.scriptFor)
	request.Body = string(raw)
	answer := reply{text: `{"title":"Scripted title"}`}
	s.mu.Lock()
	if request.shell != "" {
		answer = request.nextReply()
		s.requests = append(s.requests, request)
	}
	s.served++
	answer.id, answer.model = strconv.Itoa(s.served), b.Model
	released := s.releasedLocked()
	s.mu.Unlock()

	if answer.held {
		select {
		case <-released:
		case <-r.Context().Done():
			return
		}
	}
	select {
	case <-time.After(answer.delay):
		answer.send(w, path, b.Stream)
	case <-r.Context().Done(): // the agent has given up the request
	}
}

// scriptFor returns the steps that a message asks for, if any.
func (s *Server) scriptFor(message string) []step {
	steps := parseScript(message)
	if len(steps) == 0 && s.Improvise != nil {
		steps = parseScript(s.Improvise(message))
	}
	if len(steps) == 0 && s.Obedient {
		steps = obey(message)
	}
	return steps
}
