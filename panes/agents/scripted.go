package agents

import (
	"path/filepath"
	"strings"
	"time"
)

// scripted is the profile of "wavedeck _agent", whose transcript is a file of entries.
func scripted() *Profile {
	file := func(private, id string) string { return filepath.Join(private, "scripted-"+id+".jsonl") }
	return &Profile{
		Name: scriptedName, Settle: 10 * time.Millisecond, takesID: true, sendsStatus: true,
		Interrupt: escapeKey(), Clear: ctrlC(), box: chatBox,
		args: func(l Launch, _ []string) (args, env []string, err error) {
			args = []string{"_agent", "--session", l.Session, "--transcript", file(l.Private, l.Session)}
			if l.Resume {
				args = append(args, "--resume")
			}
			return args, nil, nil
		},
		find:    func(s Search) (Conversation, error) { return atPath(scriptedName, s.ID, file(s.Private, s.ID)) },
		entries: plainEntries,
		usage: func(c Conversation) (total *Usage, err error) {
			err = eachRecord(c.Path, `"tokens":`, func(r struct{ Tokens int64 }) bool {
				total = total.plus(0, 0, r.Tokens)
				return true
			})
			return total, err
		},
	}
}

// chatBox reads the box that package chat draws in the last three rows.
func chatBox(rows []string) Box {
	if len(rows) < 3 || !strings.HasPrefix(rows[len(rows)-3], "╭") {
		return BoxUnseen
	}
	typed, isPrompt := strings.CutPrefix(rows[len(rows)-2], "│ ❯")
	switch {
	case !isPrompt:
		return BoxUnseen
	case strings.Trim(typed, " │") == "Type a message":
		return BoxEmpty
	}
	return BoxFilled
}
