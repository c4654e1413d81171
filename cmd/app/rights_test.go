package app

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// newFamily creates workers that dispatched one another like this, and returns a function that calls as one of them.
//
//	coordinator ─┬─ boss (controller) ── lead (interns) ── intern
//	             ├─ plain
//	             ├─ reporter (notify: boss)
//	             ├─ aide (assistant) ── chief (controller)
//	             └─ damaged (controller)
func newFamily(t *testing.T) (as func(caller string) *App) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	l, err := ledger.Open(t.TempDir(), "/repo/.git", "/repo")
	must(err)
	must(l.Init())
	controller := worker.FixedKeys{Role: worker.RoleController}
	dirs := map[string]ledger.WorkerDir{}
	create := func(name string, spec worker.Spec) {
		dirs[name], err = l.CreateWorker(len(dirs)+1, name, "", spec, "brief")
		must(err)
	}
	create("boss", worker.Spec{FixedKeys: controller})
	create("lead", worker.Spec{FixedKeys: worker.FixedKeys{Interns: true}, Parent: new(dirs["boss"].ID())})
	create("intern", worker.Spec{Parent: new(dirs["lead"].ID())})
	create("plain", worker.Spec{})
	create("reporter", worker.Spec{Notify: dirs["boss"].OwnerID()})
	create("aide", worker.Spec{FixedKeys: worker.FixedKeys{Role: worker.RoleAssistant}})
	create("chief", worker.Spec{FixedKeys: controller, Parent: new(dirs["aide"].ID())})
	create("damaged", worker.Spec{FixedKeys: controller})
	must(os.WriteFile(dirs["damaged"].Path("worker.json"), []byte("{"), 0o600))

	reports := map[string]string{
		"stranger": filepath.Join(t.TempDir(), "repo/workers/1-a/drop"), // a worker of another state home
		"lost":     filepath.Join(l.Home, "removed/workers/1-a/drop"),   // a worker whose ledger does not open
	}
	for name, dir := range dirs {
		reports[name] = dir.ReportsDir()
	}
	return func(caller string) *App {
		return newApp(t.Context(), Session{Getenv: func(string) string { return reports[caller] }}, nil, l)
	}
}

var callers = []string{"person", "stranger", "boss", "lead", "intern", "plain", "damaged", "lost"}

// allowedCallers lists the callers for whom try succeeds.
func allowedCallers(as func(string) *App, try func(*App) error) string {
	var allowed []string
	for _, caller := range callers {
		if try(as(caller)) == nil {
			allowed = append(allowed, caller)
		}
	}
	return strings.Join(allowed, " ")
}

func TestWhoMayDoWhatToWhom(t *testing.T) {
	as := newFamily(t)
	for _, test := range []struct {
		op           Operation
		target, want string
	}{
		{"show", "boss", strings.Join(callers, " ")},
		{"send", "boss", "person stranger boss lead intern plain"},
		{"dispatch", "", "person stranger boss lead"},
		{"prune --apply", "", "person stranger boss lead"},
		{"stop", "plain", "person stranger plain"},
		{"stop", "intern", "person stranger boss lead intern"},
		{"stop", "damaged", "person stranger"},
		{"prune --apply", "plain", "person stranger"},
		{"land", "lead", "person stranger boss"},
		{"land", "boss", "person stranger"},
		{"accept", "reporter", "person stranger boss"},
		{"send --check", "intern", "person stranger boss lead"},
		{"not in the table", "intern", "person stranger"},
	} {
		got := allowedCallers(as, func(a *App) error {
			targets, err := a.Ledger.FindAll(strings.Fields(test.target))
			if err != nil {
				t.Fatal(err)
			}
			return a.Authorize(test.op, targets...)
		})
		if got != test.want {
			t.Errorf("%s %s is allowed to %q, want %q", test.op, test.target, got, test.want)
		}
	}
}

func TestAnAssistantAcceptsNothing(t *testing.T) {
	aide := newFamily(t)("aide")
	chief, err := aide.Ledger.Find("chief")
	if err != nil || !aide.IsAssistant() {
		t.Fatal(err)
	}
	for op, want := range map[Operation]bool{"accept": false, "land": false, "run": false, "resume": true, "stop": true, "dispatch": true} {
		if err := aide.Authorize(op, chief); (err == nil) != want {
			t.Errorf("%s gives %v", op, err)
		}
	}
}

func TestWhoMayTakeWhichInbox(t *testing.T) {
	as := newFamily(t)
	for owner, want := range map[string]string{
		ledger.Coordinator: "person stranger",
		"plain":            "person stranger plain",
		"boss":             "person stranger boss",
		"lead":             "person stranger boss lead",
		"desk":             "person stranger boss lead", // no worker has this name
	} {
		got := allowedCallers(as, func(a *App) error { return a.authorizeInbox("inbox", a.Ledger, owner) })
		if got != want {
			t.Errorf("the inbox of %s is allowed to %q, want %q", owner, got, want)
		}
	}
}
