package acp

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/wavedeck/wavedeck/panes/agents"
	"github.com/wavedeck/wavedeck/panes/chat"
)

// inPane runs a client with an agent that prints a banner and never answers. screen draws, and returns all output so far.
func inPane(t *testing.T, slow <-chan time.Time) (c *client, screen func() string) {
	dir := t.TempDir()
	output, outErr := os.Create(filepath.Join(dir, "screen"))
	keys, keyboard, inErr := os.Pipe()
	c = &client{events: make(chan func()), ACP: agents.ACP{Name: "mine", Transcript: filepath.Join(dir, "transcript")}}
	var err error
	c.agent, err = start([]string{"sh", "-c", "echo Welcome; while read -r line; do :; done"}, c)
	if err := errors.Join(outErr, inErr, err); err != nil {
		t.Fatal(err)
	}
	stdin, stdout, ended := os.Stdin, os.Stdout, make(chan struct{})
	os.Stdin, os.Stdout = keys, output
	go func() { c.run(slow); close(ended) }()
	t.Cleanup(func() {
		keyboard.Close()
		<-ended
		c.agent.end()
		os.Stdin, os.Stdout = stdin, stdout
		keys.Close()
		output.Close()
	})
	return c, func() string {
		c.do(c.draw)
		drawn, err := os.ReadFile(output.Name())
		if err != nil {
			t.Fatal(err)
		}
		return string(drawn)
	}
}

func TestAnAgentThatNeverAnswersIsNamedAfterAMinute(t *testing.T) {
	slow := make(chan time.Time)
	c, screen := inPane(t, slow)
	for hasBanner := false; !hasBanner; {
		c.do(func() { hasBanner = c.strays > 0 })
	}
	if s := screen(); s != "" {
		t.Errorf("a host would take this for a stall: %q", s)
	}
	slow <- time.Now()
	if _, last, _ := strings.Cut(screen(), "Welcome"); !strings.Contains(last, "mine has not opened an ACP session in a minute") {
		t.Errorf("the screen is %q", screen())
	}
}

func TestAMessageThatIsSentDuringATurnShowsAsQueued(t *testing.T) {
	c, screen := inPane(t, nil)
	c.do(func() {
		c.isReady, c.turn = true, &turn{}
		c.press(chat.Key{Text: "x"})
		c.press(chat.Key{Text: "\r"})
	})
	if s := screen(); !strings.Contains(s, "1 message queued") {
		t.Errorf("the screen is %q", s)
	}
}
