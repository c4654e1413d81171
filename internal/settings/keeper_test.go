package settings

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/ledger"
)

func TestAKeeperTakesOnlyWhatIsWholeRightAndApproved(t *testing.T) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	root := t.TempDir()
	l, err := ledger.Open(t.TempDir(), filepath.Join(root, ".git"), root)
	if err != nil {
		t.Fatal(err)
	}
	write := func(doc string) {
		if err := os.WriteFile(filepath.Join(root, FileName), []byte(doc), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	approve := func() {
		s, _ := Of(l)
		for _, p := range s.Pending {
			if err := l.Approve([]string{p.ID()}); err != nil {
				t.Fatal(err)
			}
		}
	}
	k := &Keeper{Ledger: l, ApproveOwn: func() {}, Check: func(s Settings) error {
		if slices.Contains(s.Critical, "wrong") {
			return errors.New("a wrong value")
		}
		return nil
	}}
	expect := func(want, wantProblem string) {
		t.Helper()
		_, _ = k.Look()
		_, problem := k.Look()
		s, err := InForce(l)
		got := fmt.Sprint(s.Setup, s.Teardown, s.Critical)
		for _, d := range s.Defaults {
			got += fmt.Sprint(" ", d.Values)
		}
		if err != nil || got != want || s.HasPendingCommands() || !strings.Contains(fmt.Sprint(problem), wantProblem) {
			t.Errorf("got %s, %v, and the problem %v; want %s and %s", got, err, problem, want, wantProblem)
		}
	}

	const first = "setup = 'a'\nteardown = 'a'\ncritical = 'a'\n[defaults]\nweight = 'needs-human'"
	write(first)
	approve()
	expect("[a] [a] [a] [needs-human]", "nil")

	write("setup = 'a'") // cut short at the end of a line
	if isChanged, _ := k.Look(); isChanged {
		t.Error("it took a file that was being written")
	}
	write("setup = 'b'\ncritical = 'b'\n[defaults]\nweight = 'cheap-ok'")
	expect("[a] [a] [b] [needs-human]", "not approved")
	second, _ := readFiles(root)
	write("setup = 'b'\ncritical = 'b")
	expect("[a] [a] [b] [needs-human]", "not valid TOML")
	write("critical = 'wrong'")
	expect("[a] [a] [b] [needs-human]", "a wrong value")
	write(second[0].Text)
	approve()
	expect("[b] [] [b] [cheap-ok]", "nil")

	write("setup = [")
	k.Close()
	if _, err := InForce(l); err == nil {
		t.Error("the settings are still kept after the run's end")
	}
}
