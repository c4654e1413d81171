package acp

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/wavedeck/wavedeck/internal/text"
)

// A call is what the agent has said so far of one tool call.
type call struct {
	title  string
	kind   sdk.ToolKind
	status sdk.ToolCallStatus
	paths  []string // of its locations and its diffs
	output string

	input          input
	rawInput       string
	isInputPartial bool // it was read from the call's text, and may be replaced
	isInputStrange bool // it has one of input's fields twice, or with another type

	isRecorded, hasResult bool
}

// input holds a tool's arguments, under the names that the agents give them.
type input struct {
	Command  string
	Commands []string
	Env      json.RawMessage
	Queries  []string // Cline's search of the folder that it started in
	Files    []struct{ Path string }

	Input, PatchText string // a patch

	Cwd, Workdir, Directory, Path, FilePath, FileName string
	SnakeFilePath                                     string `json:"file_path"`
	SnakeDirPath                                      string `json:"dir_path"`
}

// commands returns all that the call would run. Copilot gives its one command under both names.
func (i input) commands() []string {
	if i.Command != "" {
		return slices.Compact(append([]string{i.Command}, i.Commands...))
	}
	return i.Commands
}

func (t *call) apply(u sdk.ToolCallUpdate) {
	title, _ := u.Title.Value()
	kind, _ := u.Kind.Value()
	status, _ := u.Status.Value()
	t.title, t.kind, t.status = cmp.Or(title, t.title), cmp.Or(kind, t.kind), cmp.Or(status, t.status)
	if t.kind == sdk.ToolKindOther && strings.HasPrefix(t.title, "apply_patch:") {
		t.kind = sdk.ToolKindEdit // Cline gives this tool no kind
	}
	locations, _ := u.Locations.Value()
	for _, location := range locations {
		t.paths = append(t.paths, location.Path)
	}
	if contents, ok := u.Content.Value(); ok {
		t.output = ""
		for _, content := range contents {
			if content.Diff != nil {
				t.paths = append(t.paths, content.Diff.Path)
			} else if content.Content != nil {
				t.output += textOf(content.Content.Content)
			}
		}
	}
	if raw, _ := u.RawOutput.Value(); t.output == "" && json.Unmarshal(raw, &t.output) != nil {
		t.output = string(raw) // Cline gives its results only so
	}
	if raw, _ := u.RawInput.Value(); t.readInput(raw) {
		t.isInputPartial = false
	} else if (t.rawInput == "" || t.isInputPartial) && t.status == sdk.ToolCallStatusPending && t.readInput([]byte(t.output)) {
		t.isInputPartial = true // Kimi gives the arguments as text, and cuts the command short in its request
	}
}

// readInput takes a JSON object that is not empty.
func (t *call) readInput(raw []byte) bool {
	var members map[string]json.RawMessage
	if json.Unmarshal(raw, &members) != nil || len(members) == 0 {
		return false
	}
	t.input, t.rawInput = input{}, string(raw)
	// A struct's fields match in any case, and so "Command" could stand in for the "command" that is run.
	names := map[string]bool{}
	for name := range members {
		names[strings.ToLower(strings.ToUpper(name))] = true
	}
	t.isInputStrange = json.Unmarshal(raw, &t.input) != nil || len(names) < len(members)
	return true
}

// commands falls back on the title only if there are no arguments, as from Gemini. Others put the model's own words there.
func (t *call) commands() []string {
	if t.rawInput == "" && t.kind == sdk.ToolKindExecute {
		return []string{t.title}
	}
	return t.input.commands()
}

var patchHeader = text.Pattern(`(?i)\*\*\*\s*(?:\w+\s+file|move\s+to):(.*)`)

// files returns every file and folder that the call names.
func (t *call) files() []string {
	i := t.input
	all := append([]string{i.Cwd, i.Workdir, i.Directory, i.Path, i.FilePath, i.FileName, i.SnakeFilePath, i.SnakeDirPath}, t.paths...)
	for _, file := range i.Files {
		all = append(all, file.Path)
	}
	for _, header := range patchHeader().FindAllStringSubmatch(i.Input+"\n"+i.PatchText, -1) {
		all = append(all, strings.TrimSpace(header[1]))
	}
	if len(i.Queries) > 0 && t.kind == sdk.ToolKindSearch {
		all = append(all, ".")
	}
	slices.Sort(all)
	return slices.DeleteFunc(slices.Compact(all), func(path string) bool { return path == "" })
}

// String returns the commands, or else the title and the files that it leaves out.
func (t *call) String() string {
	if commands := t.commands(); t.isInputStrange {
		return t.title + " " + t.rawInput
	} else if len(commands) > 0 {
		return strings.Join(commands, "\n")
	}
	words := cmp.Or(t.title, string(t.kind), "a tool")
	for _, file := range t.files() {
		if !strings.Contains(words, file) {
			words += " " + file
		}
	}
	return words
}
