package agents

import (
	"bufio"
	"bytes"
	"encoding/json"
	"strings"
)

// longestLine bounds the memory that one record of a transcript may take.
const longestLine = 256 << 20

// eachRecord decodes the lines that contain needle, until visit returns false.
// It skips those that do not fit T: the agent may be in the middle of the last
// one, and it writes many kinds that we do not read.
func eachRecord[T any](path, needle string, visit func(T) bool) error {
	f, err := openAgentFile(path)
	if err != nil {
		return err
	}
	defer f.Close()
	lines := bufio.NewScanner(f)
	lines.Buffer(make([]byte, 64<<10), longestLine)
	for want := []byte(needle); lines.Scan(); {
		var record T
		if bytes.Contains(lines.Bytes(), want) && json.Unmarshal(lines.Bytes(), &record) == nil && !visit(record) {
			break
		}
	}
	return lines.Err()
}

// block is one part of a message, in the fields that the agents share.
type block struct {
	Type      string
	Text      string
	Name      string
	Input     json.RawMessage
	Arguments json.RawMessage
	Content   content
}

// content is a list of blocks, which every agent may shorten to a string.
type content []block

func (c *content) UnmarshalJSON(b []byte) error {
	switch b[0] {
	case '"':
		*c = content{{Type: "text"}}
		return json.Unmarshal(b, &(*c)[0].Text)
	case '[':
		return json.Unmarshal(b, (*[]block)(c))
	}
	return nil
}

func (c content) text() string {
	var parts []string
	for _, b := range c {
		if b.Text != "" {
			parts = append(parts, b.Text)
		}
	}
	return strings.Join(parts, "\n")
}

// transcript collects entries, leaving out the empty ones.
type transcript []Entry

func (t *transcript) add(role, text string) {
	if text = strings.TrimSpace(text); text != "" {
		*t = append(*t, Entry{role, text})
	}
}

// call adds a tool call: a shell command as it is, anything else as its JSON.
func (t *transcript) call(name string, args []byte) {
	var shell struct{ Command, Cmd string }
	if json.Unmarshal(args, &shell) == nil && shell.Command+shell.Cmd != "" {
		args = []byte(shell.Command + shell.Cmd)
	}
	t.add("tool", name+": "+string(args))
}

func (t *transcript) blocks(role string, c content) {
	for _, b := range c {
		switch b.Type {
		case "text":
			t.add(role, b.Text)
		case "tool_use":
			t.call(b.Name, b.Input)
		case "toolCall":
			t.call(b.Name, b.Arguments)
		case "tool_result":
			t.add("result", b.Content.text())
		}
	}
}
