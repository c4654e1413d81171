package model

import (
	"encoding/json"
	"slices"
	"strings"
)

// Request is what the model was sent, in any of the four APIs.
type Request struct {
	Messages []string // every text that the user sent, oldest first
	Results  []string // of the tool calls since the latest message
	Body     string

	script []step
	shell  string // the shell tool's name; empty in a request for a title or summary
}

// body is the union of the four APIs' requests.
type body struct {
	Model                     string
	Stream                    bool
	Tools                     []tool
	Messages, Input, Contents []item
}

type tool struct {
	Name                        string
	Function                    struct{ Name string }
	Tools, FunctionDeclarations []tool
}

type item struct {
	Type, Role             string
	Tools                  []tool
	Content, Parts, Output parts
}

type part struct {
	Type, Text       string
	Content          parts
	FunctionResponse *struct{ Response json.RawMessage }
}

// parts may be written as one string.
type parts []part

func (p *parts) UnmarshalJSON(b []byte) error {
	if b[0] == '"' {
		*p = parts{{}}
		return json.Unmarshal(b, &(*p)[0].Text)
	}
	return json.Unmarshal(b, (*[]part)(p))
}

func (p parts) text() (s string) {
	for _, part := range p {
		s += part.Text
	}
	return s
}

func shellTool(tools []tool) string {
	for _, t := range tools {
		switch name := t.Name + t.Function.Name; name {
		case "Bash", "bash", "exec", "exec_command", "run_shell_command", "run_commands":
			return name
		}
		if name := shellTool(slices.Concat(t.Tools, t.FunctionDeclarations)); name != "" {
			return name
		}
	}
	return ""
}

func (b body) toRequest(scriptFor func(message string) []step) Request {
	var r Request
	answered := false
	message := func(text string) {
		r.Messages = append(r.Messages, text)
		// Agents add texts of their own in the middle of a turn, which do not end its script.
		steps := scriptFor(text)
		if len(steps) > 0 || answered {
			r.script, r.Results, answered = steps, nil, false
		}
	}
	for _, it := range slices.Concat(b.Messages, b.Input, b.Contents) {
		b.Tools = append(b.Tools, it.Tools...)
		content := slices.Concat(it.Content, it.Parts, it.Output)
		switch {
		case it.Role == "tool" || strings.HasSuffix(it.Type, "_call_output"):
			r.Results = append(r.Results, content.text())
		case it.Role == "assistant" || it.Role == "model":
			answered = answered || content.text() != ""
		case it.Role == "user":
			for _, p := range content {
				switch {
				case p.Type == "tool_result":
					r.Results = append(r.Results, p.Content.text())
				case p.FunctionResponse != nil:
					r.Results = append(r.Results, string(p.FunctionResponse.Response))
				case p.Text != "":
					message(p.Text)
				}
			}
		}
	}
	// Codex offers its tools even when it wants only a title.
	const titleRequest = "Generate a concise, single-line task title"
	if len(r.Messages) > 0 && !strings.HasPrefix(r.Messages[len(r.Messages)-1], titleRequest) {
		r.shell = shellTool(b.Tools)
	}
	return r
}
