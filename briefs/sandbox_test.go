package briefs

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/internal/worker"
)

func TestWhereTheSandboxIsOn(t *testing.T) {
	issue, outsiders := []Issue{{ID: "1", URL: "https://forge.test/1", Title: "Fix"}}, []Issue{{ID: "1", URL: "https://forge.test/1", ByOutsider: true}}
	off := map[string][]string{"sandbox": {"false"}}
	client := Caller{Allowed: &Allowed{}}
	controller := Caller{Allowed: &Allowed{}, Name: "boss", Role: worker.RoleController}
	for name, c := range map[string]struct {
		in     Input
		caller Caller
		want   bool
	}{
		"a writer's issue, by hand":   {Input{Issues: issue}, Caller{}, false},
		"a writer's issue, in a run":  {Input{Issues: issue}, Caller{IsRun: true}, true},
		"an outsider's issue":         {Input{Issues: outsiders}, Caller{}, true},
		"turned off by the flag":      {Input{Issues: outsiders, Flags: off}, Caller{IsRun: true}, false},
		"a brief in a run":            {Input{Prompt: "Work"}, Caller{IsRun: true}, false},
		"a client":                    {Input{Prompt: brief("sandbox: false")}, client, true},
		"a controller's own server":   {Input{Prompt: "Work"}, controller, false},
		"after a sandboxed worker":    {Input{Prompt: brief("after: boxed", "sandbox: false")}, Caller{}, true},
		"after it by number":          {Input{Prompt: brief("after: 4")}, Caller{}, true},
		"on a sandboxed one's branch": {Input{Prompt: brief("base: wave/boxed")}, Caller{}, true},
		"on a remote's copy of that":  {Input{Prompt: brief("base: origin/wave/boxed")}, Caller{}, true},
		"on its pull request":         {Input{Prompt: brief("on: '#7'")}, Caller{}, true},
	} {
		w := with(t, "[defaults]\nsandbox = false\npermission-mode = 'plan'")
		w.Caller, w.Workers = c.caller, []Existing{{Name: "boxed", Number: 4, OwnBranch: "wave/boxed", PullBranch: "fix", Sandbox: true}}
		w.Start = func(b Brief) (start Start, _ error) {
			if b.On != "" {
				start = Start{Base: "pull/7", On: &worker.CarriedBranch{Branch: "fix"}}
			}
			return start, nil
		}
		b := passed(t, fly(t, c.in, w))[0]
		if b.Sandbox != c.want || (b.PermissionMode == "") != c.want {
			t.Errorf("%s: the sandbox is %t, and the mode %q", name, b.Sandbox, b.PermissionMode)
		}
	}
}

func TestASandboxPassesDownAChain(t *testing.T) {
	for _, b := range passed(t, wave(t, RepoState{}, "a.md", brief("after: b", "permission-mode: plan"), "b.md", brief("after: c"), "c.md", brief("sandbox: true"))) {
		if !b.Sandbox || (b.PermissionMode == "plan") != (b.Name == "a") {
			t.Errorf("%s: the sandbox is %t, and the mode %q", b.Name, b.Sandbox, b.PermissionMode)
		}
	}
}

func TestWithNoSandboxARefusalGivesTheWaysOut(t *testing.T) {
	w := RepoState{Sandbox: func() error { return errors.New("it needs Linux") }, Caller: Caller{IsRun: true}}
	expect(t, fly(t, Input{Issues: []Issue{{ID: "1"}}}, w).Problems, "it needs Linux; or choose a Linux --machine, or pass --sandbox=false")
	w.Caller = Caller{Allowed: &Allowed{}}
	expect(t, fly(t, Input{Prompt: "Work"}, w).Problems, "mcp --allow-unsafe")
}

func TestASourceDoesNotLeadOutForASandbox(t *testing.T) {
	inFolder(t, "home/key", "KEY", "repo/doc.md", "doc", "repo/.git/config", "KEY", "plans/beside.md", "beside")
	top, _ := os.Getwd()
	for link, to := range map[string]string{"repo/out.md": top + "/home/key", "repo/up": "../home", "repo/in.md": top + "/repo/doc.md"} {
		if err := os.Symlink(to, link); err != nil {
			t.Fatal(err)
		}
	}
	on := map[string][]string{"sandbox": {"true"}}
	try := func(in Input, caller Caller, project string) Result {
		w := RepoState{Root: top + "/repo", Caller: caller}
		if err := w.Settings.Merge(top+"/repo/"+settings.FileName, project); err != nil {
			t.Fatal(err)
		}
		return fly(t, in, w)
	}
	for source, isAllowed := range map[string]bool{
		"doc.md": true, "in.md": true, "out.md": false, "up/key": false, "../home/key": false, top + "/home/key": false, ".git/config": false,
	} {
		if err := os.WriteFile("plans/a.md", []byte(brief("spec: [beside.md, "+source+"]")), 0o600); err != nil {
			t.Fatal(err)
		}
		flag := Input{Prompt: "Work", Flags: map[string][]string{"sandbox": {"true"}, "evidence": {source}}}
		for by, r := range map[string]Result{
			"a brief":   try(Input{Paths: []string{"plans/a.md"}, Flags: on}, Caller{}, ""),
			"context":   try(Input{Prompt: "Work", Flags: on}, Caller{}, "context = '"+source+"'"),
			"a default": try(Input{Prompt: "Work", Flags: on}, Caller{}, "defaults.reference = '"+source+"'"),
			"a client":  try(flag, Caller{Allowed: &Allowed{}}, ""),
		} {
			if hasKey := strings.Contains(fmt.Sprint(r.Briefs), "KEY"); hasKey || isAllowed && r.Err() != nil {
				t.Errorf("%s, named by %s: %v, %v", source, by, r.Briefs, r.Err())
			}
		}
		passed(t, try(flag, Caller{}, "")) // a person may name any file
	}
	expect(t, try(Input{Paths: []string{"repo/out.md"}, Flags: on}, Caller{}, "").Problems, "a link out of its folder")
	expect(t, try(Input{Paths: []string{"home/key"}}, Caller{Allowed: &Allowed{}}, "").Problems, "or no brief")
}

func TestTheKeysThatAControllersServerRefuses(t *testing.T) {
	var refused []string
	for _, key := range Keys() {
		if (Allowed{}).key(key.Name, Brief{}) != nil {
			refused = append(refused, key.Name)
		}
	}
	if got := strings.Join(refused, " "); got != "args command on" {
		t.Errorf("it refuses any value of: %s", got)
	}
}
