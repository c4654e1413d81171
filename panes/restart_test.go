package panes

import (
	"testing"
	"time"

	is "github.com/wavedeck/wavedeck/internal/testkit/workertest"
	"github.com/wavedeck/wavedeck/internal/worker"
)

type steps = []is.Step

func plain(w *worker.Facts) { w.Spec.Command = []string{"true"} }

var (
	resume   = Delivery{Kind: worker.MessageSend, Restart: true}
	rework   = Delivery{Kind: worker.MessageRework, Restart: true}
	fresh    = Delivery{Restart: true, Fresh: true}
	newModel = Delivery{Restart: true, NewAgent: &worker.FixedKeys{Agent: "scripted", Model: "large"}}
	newAgent = Delivery{Restart: true, NewAgent: &worker.FixedKeys{Agent: "codex"}}
)

func TestWhenAMessageIsQueuedWithNoRestart(t *testing.T) {
	for name, test := range map[string]struct {
		steps    steps
		delivery Delivery
		want     bool
	}{
		"a running agent":           {steps{is.Working}, resume, true},
		"a send before it starts":   {nil, Delivery{}, true},
		"a resume before it starts": {nil, resume, false},
		"an agent that has ended":   {steps{is.Working, is.Exited}, resume, false},
		"a stopped worker":          {steps{is.Working, is.Stopped}, resume, false},
		"a plain command":           {steps{plain, is.Working}, resume, false},
		"a new conversation":        {steps{is.Done}, fresh, false},
		"a new model":               {steps{is.Done}, newModel, false},
	} {
		if got := test.delivery.canQueueFor(is.Stored(is.New(1, "a", test.steps...))); got != test.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestWhatARestartDoesAboutAProcessThatHasTheLock(t *testing.T) {
	relaunched := func(w *worker.Facts) { w.Launch.Token = "second" }
	const afterGrace = exitGrace + time.Second
	for name, test := range map[string]struct {
		steps    steps
		delivery Delivery
		waited   time.Duration
		want     lockDecision
	}{
		"a host that is on its way out":         {steps{is.Done, is.Exited}, resume, 0, keepWaiting},
		"another process restarted the agent":   {steps{is.Working, relaunched}, resume, 0, useOtherAgent},
		"a command that has just reported":      {steps{plain, is.Done}, rework, 0, keepWaiting},
		"a command that lingers, for a rework":  {steps{plain, is.Done}, rework, afterGrace, endProcess},
		"a command that lingers, for a resume":  {steps{plain, is.Done}, resume, afterGrace, giveUp},
		"a command at work":                     {steps{plain, is.Working}, rework, afterGrace, giveUp},
		"an idle agent, for a new conversation": {steps{is.Blocked}, fresh, 0, endProcess},
		"a busy agent, for a new conversation":  {steps{is.Working}, fresh, afterGrace, giveUp},
		"a busy agent, for a new model":         {steps{is.Working}, newModel, 0, endProcess},
		"a process that will not die":           {steps{is.Working}, newModel, lockTimeout + time.Second, giveUp},
	} {
		w := is.Stored(is.New(1, "a", test.steps...))
		if got := decideOnLock(w, &worker.Launch{Token: "first"}, test.delivery, test.waited); got != test.want {
			t.Errorf("%s: decision %d, want %d", name, got, test.want)
		}
	}
}

func TestWhatARestartDoesToTheConversationAndTheAttempts(t *testing.T) {
	spent := is.Stored(is.New(1, "a", is.Rejected, is.Queued(worker.MessageRework), is.Rejected))
	for name, test := range map[string]struct {
		delivery                      Delivery
		newConversation, needsAttempt bool
	}{
		"resume":      {resume, false, false},
		"a new model": {newModel, false, false},
		"a new agent": {newAgent, true, false},
		"fresh":       {fresh, true, true},
	} {
		if got := test.delivery.opensConversation(spent); got != test.newConversation {
			t.Errorf("%s: opens a conversation: %v", name, got)
		}
		if err := test.delivery.checkRestart(spent); (err != nil) != test.needsAttempt {
			t.Errorf("%s: with no attempt left: %v", name, err)
		}
	}
}

func TestATurnIsInterruptedOnlyByAHostThatCan(t *testing.T) {
	capable := func(w *worker.Facts) { w.Launch.CanInterrupt = true }
	for name, test := range map[string]struct {
		steps steps
		ok    bool
	}{
		"busy":                     {steps{is.Working, capable}, true},
		"busy, with no key for it": {steps{is.Working}, false},
		"idle, with no key for it": {steps{is.Blocked}, true},
	} {
		if err := (Delivery{Interrupt: true}).checkInterrupt(is.Stored(is.New(1, "a", test.steps...))); (err == nil) != test.ok {
			t.Errorf("%s: %v", name, err)
		}
	}
}
