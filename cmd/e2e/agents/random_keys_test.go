//go:build agents

package rig

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
)

var (
	firstKeySeed = flag.Uint64("keys.seed", 1, "the first seed of TestRandomKeysLoseNoMessage")
	keySeeds     = flag.Uint64("keys.seeds", 2, "how many seeds it tries on each agent")
)

// randomKeys returns up to eight keys. It never returns keys that end the agent, or an Enter that could run a slash
// command or a shell command.
func randomKeys(random *rand.Rand) (keys []string) {
	const enter = "\r"
	opensCommand := []string{"/", "!"}
	choices := slices.Concat(opensCommand, []string{
		"x", "é", " ", "?", "@", `\`, "\t", "\x7f", "\n", enter, enter, escKey, escKey, ctrlCKey,
		leftKey, "\x1b[A", "\x1b[B", "\x1b[C", "\x1b[5~", // the arrows and Page Up
		"\x0f", "\x12", "\x14", "\x15", // Ctrl with O, R, T and U
	})
	for range 1 + random.IntN(8) {
		key := choices[random.IntN(len(choices))]
		keys = append(keys, key)
		if slices.Contains(opensCommand, key) {
			choices = slices.DeleteFunc(choices, func(choice string) bool { return choice == enter || choice == "\n" })
		}
		if key == ctrlCKey {
			choices = slices.DeleteFunc(choices, func(choice string) bool { return choice == ctrlCKey })
		}
	}
	return keys
}

// After any keys, the next message arrives whole, or it stays queued and the gate says that the worker is stalled.
func TestRandomKeysLoseNoMessage(t *testing.T) {
	for seed := *firstKeySeed; seed < *firstKeySeed+*keySeeds; seed++ {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			each(t, all, func(u *user, agent string) {
				u.pressRandomKeys(agent, rand.New(rand.NewPCG(seed, uint64(slices.Index(all, agent)))))
			})
		})
	}
}

func (u *user) pressRandomKeys(agent string, random *rand.Rand) {
	keys := randomKeys(random)
	duringTurn := random.IntN(2) == 0
	u.Logf("keys %q, during a turn: %v", keys, duringTurn)
	if duringTurn {
		u.dispatch(agent, "HOLD: the first answer")
		u.eventually("the request", func() bool { return len(u.model.Requests()) > 0 })
	} else {
		u.dispatch(agent, "WAVEDECK: report --status blocked --note why")
		u.gate("blocked")
		u.awaitIdle()
	}
	v := u.visit()
	for _, key := range keys {
		v.Type(key)
		time.Sleep(time.Duration(100+random.IntN(200)) * time.Millisecond) // a person's pace
	}
	v.leave()
	u.model.Release()

	const message = "The whole message, from here\nto there.\nWAVEDECK: report --status done"
	_ = u.command("send", "w", message).Run() // it fails if the agent needs a person
	out, _ := u.command("gate", "w", "--json", "--timeout", "120s", "--stall", "8s").Output()
	var gate answer
	if err := json.Unmarshal(out, &gate); err != nil {
		u.Fatalf("%v: %s", err, out)
	}
	u.Logf("%s %s", gate.Outcome, gate.Error)
	switch gate.Outcome {
	case "released":
		u.sent(1, message)
		if w := u.record(); !slices.ContainsFunc(u.lastRequest().Messages, beginsWithMessage(w)) {
			u.Errorf("the message was joined to the person's text: %.300q", u.lastRequest().Messages)
		}
	case "stalled":
		if delivery := u.record().Delivery(); delivery != worker.Queued {
			u.Errorf("the worker is stalled, and its message is %s", delivery)
		}
	default:
		u.Errorf("the gate gave %s: %s", gate.Outcome, gate.Error)
	}
}

// beginsWithMessage returns a test of whether a line of a text begins as the worker's current message does.
func beginsWithMessage(w *ledger.Worker) func(text string) bool {
	typed, _ := w.Text(w.Current().Message)
	firstLine, _, _ := strings.Cut(typed, "\n")
	return func(text string) bool { return strings.Contains("\n"+text, "\n"+firstLine) }
}
