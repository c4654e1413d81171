package app

import (
	"reflect"
	"slices"
	"testing"

	"github.com/wavedeck/wavedeck/briefs"
	is "github.com/wavedeck/wavedeck/internal/testkit/workertest"
	"github.com/wavedeck/wavedeck/internal/worker"
)

func TestWhatAChangeOfAgentKeeps(t *testing.T) {
	args := []string{"--verbose"}
	w := is.Stored(is.New(1, "a"))
	w.Spec.FixedKeys = worker.FixedKeys{Agent: "claude", Model: "small", PermissionMode: "plan", Args: args}
	for change, want := range map[AgentChange]*worker.FixedKeys{
		{}:                                nil,
		{Agent: "claude", Model: "small"}: nil,
		{Model: "large"}:                  {Agent: "claude", Model: "large", PermissionMode: "plan", Args: args},
		{PermissionMode: "auto"}:          {Agent: "claude", Model: "small", PermissionMode: "auto", Args: args},
		{Agent: "codex"}:                  {Agent: "codex", PermissionMode: "plan"},
		{Agent: "codex", Model: "large"}:  {Agent: "codex", Model: "large", PermissionMode: "plan"},
	} {
		if got, err := change.applyTo(w); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%+v gives %+v and %v, want %+v", change, got, err, want)
		}
	}
}

func TestEachFixedKeyIsStoredUnderTheNameOfItsFlag(t *testing.T) {
	for name := range flagsOf(worker.FixedKeys{}) {
		if !slices.ContainsFunc(briefs.Keys(), func(key briefs.Key) bool { return key.Name == name }) {
			t.Errorf("no key of a brief is named %q", name)
		}
	}
}
