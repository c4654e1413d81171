package model

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// A step is one directive of a script.
type step struct{ verb, arg string }

// A reply is a tool call if it names a tool, and otherwise a final answer or an error.
type reply struct {
	id, model string
	text      string
	tool      string
	arguments string // JSON, or JavaScript for Codex's tool "exec"
	delay     time.Duration
	held      bool
	status    int           // an HTTP error
	limit     time.Duration // until a usage limit resets
}

var (
	directive = regexp.MustCompile(
		`(?m)^[ \t]*(RUN|WAVEDECK|ESCALATE|BACKGROUND|WRITE|CALL|SLEEP|HOLD|SAY|FAIL|LIMIT): (.*)$`)
	qwenFolder    = regexp.MustCompile(`currently working in the directory: (.+)`)
	reportProgram = regexp.MustCompile("(?m)(?:^|`)[> \t]*('?/[^`\n]*) report --status")
)

func parseScript(message string) []step {
	var steps []step
	for _, match := range directive.FindAllStringSubmatch(message, -1) {
		verb, arg := match[1], strings.TrimSpace(match[2])
		if verb != "CALL" {
			arg = strings.ReplaceAll(arg, `\n`, "\n")
		}
		steps = append(steps, step{verb, arg})
	}
	return steps
}

// nextReply returns the first call that has no result yet, or else the final answer.
func (r Request) nextReply() reply {
	final := reply{text: "Finished."}
	var calls []step
	for _, s := range r.script {
		switch s.verb {
		case "SLEEP":
			final.delay, _ = time.ParseDuration(s.arg + "s")
		case "HOLD":
			final.held = true
		case "SAY":
			final.text = s.arg
		case "FAIL":
			final.status, _ = strconv.Atoi(s.arg)
		case "LIMIT":
			final.limit, _ = time.ParseDuration(s.arg + "s")
		default:
			calls = append(calls, s)
		}
	}
	if len(r.Results) < len(calls) {
		return r.call(calls[len(r.Results)])
	}
	return final
}

func (r Request) call(s step) reply {
	switch s.verb {
	case "CALL":
		tool, arguments, _ := strings.Cut(s.arg, " ")
		return reply{tool: tool, arguments: arguments}
	case "WRITE":
		path, text, _ := strings.Cut(s.arg, " ")
		return r.writeCall(path, text)
	case "WAVEDECK":
		spelled := reportProgram.FindStringSubmatch(strings.Join(r.Messages, "\n"))
		if spelled == nil {
			return reply{text: "No message gave me a report command."}
		}
		s.arg = spelled[1] + " " + s.arg
	}
	return r.shellCall(s)
}

func (r Request) isCodex() bool { return r.shell == "exec" || r.shell == "exec_command" }

func (r Request) shellCall(s step) reply {
	format := `{"command":%s,"description":"Run the scripted command"}`
	switch {
	case s.verb == "BACKGROUND":
		format = `{"command":%s,"run_in_background":true}`
	case r.shell == "run_commands":
		format = `{"commands":[%s]}`
	case r.isCodex() && s.verb == "ESCALATE":
		format = `{"cmd":%s,"sandbox_permissions":"require_escalated","justification":"May I?"}`
	case r.isCodex():
		format = `{"cmd":%s}`
	}
	arguments := fmt.Sprintf(format, quote(s.arg))
	if r.shell == "exec" {
		arguments = "text(await tools.exec_command(" + arguments + "))"
	}
	return reply{tool: r.shell, arguments: arguments}
}

// writeCall tells the agents apart by their shell tools. pi and opencode share a name, but not its parameters.
func (r Request) writeCall(path, text string) reply {
	patch := "*** Begin Patch\n*** Add File: " + path + "\n+" +
		strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n+") + "\n*** End Patch"
	tool, pathKey, textKey := "write", "path", "content"
	switch {
	case r.shell == "exec":
		return reply{tool: r.shell, arguments: "text(await tools.apply_patch(" + quote(patch) + "))"}
	case r.shell == "exec_command":
		return r.shellCall(step{"RUN", "apply_patch <<'PATCH'\n" + patch + "\nPATCH"})
	case r.shell == "run_commands":
		return reply{tool: "apply_patch", arguments: `{"input":` + quote(patch) + "}"}
	case strings.Contains(r.Body, `"file_text"`): // Copilot
		tool, textKey = "create", "file_text"
	case r.shell == "Bash" && !strings.Contains(r.Body, `"file_path"`): // Kimi
		tool = "Write"
	case r.shell == "Bash":
		tool, pathKey = "Write", "file_path"
	case r.shell == "run_shell_command":
		tool, pathKey = "write_file", "file_path"
		path = filepath.Join(firstMatch(qwenFolder, strings.Join(r.Messages, "\n")), path) // Qwen takes no relative path
	case strings.Contains(r.Body, `"filePath"`):
		pathKey = "filePath"
	}
	return reply{tool: tool, arguments: fmt.Sprintf(`{%q:%s,%q:%s}`, pathKey, quote(path), textKey, quote(text))}
}
