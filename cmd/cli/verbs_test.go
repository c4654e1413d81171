package cli

import (
	"encoding/json"
	"errors"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/wavedeck/wavedeck/cmd/api"
	"github.com/spf13/pflag"
)

func TestEachVerbHasARight(t *testing.T) {
	for _, verb := range api.Verbs {
		if verb.Right() == 0 {
			t.Errorf("%s is missing from the table in cmd/app/rights.go", verb.Name)
		}
	}
}

func TestEachVerbsDocumentHasTheStatus(t *testing.T) {
	for _, verb := range api.Verbs {
		verb.Document.SetStatus(errors.New("refused"))
		encoded, err := json.Marshal(verb.Document)
		if err != nil || !strings.HasPrefix(string(encoded), `{"exit_code":1,"error":"refused"`) {
			t.Errorf("%s: %s %v", verb.Name, encoded, err)
		}
	}
}

func TestEachVerbsDocumentHasATextForm(t *testing.T) {
	for _, verb := range api.Verbs {
		var out strings.Builder
		verb.Document.SetStatus(errors.New("refused"))
		printText(&out, verb.Document)
		if strings.Contains(out.String(), noTextForm) {
			t.Errorf("printText has no case for %T, the document of %s", verb.Document, verb.Name)
		}
	}
}

func helpOf(t *testing.T, args ...string) string {
	t.Helper()
	var out strings.Builder
	root := Root()
	root.SetOut(&out)
	root.SetArgs(args)
	if err := root.Execute(); err != nil {
		t.Fatal(args, err)
	}
	return out.String()
}

func TestHelpIsShortAndHelpAllIsWhole(t *testing.T) {
	flagLine := regexp.MustCompile(`(?m)^ {2,6}(-\w, )?--[\w-]+`)
	goType := regexp.MustCompile(`--[\w-]+ (string|stringArray|strings|int|duration|func) `)
	top := helpOf(t, "--help")
	if leading := regexp.MustCompile(`(?m)^  [a-z]+  +[A-Z]`).FindAllString(top, -1); len(leading) != 10 {
		t.Errorf("the help leads with %q", leading)
	}
	for _, verb := range Root().Commands() {
		short, all := helpOf(t, verb.Name(), "--help"), helpOf(t, verb.Name(), "--help-all")
		if !regexp.MustCompile(`(?m) ` + verb.Name() + `(,|  |$)`).MatchString(top) {
			t.Errorf("the help leaves out %s", verb.Name())
		}
		if n := len(flagLine.FindAllString(short, -1)); n < 3 || n > 16 || goType.MatchString(short+all) {
			t.Errorf("%d flags, or a Go type:\n%s\n%s", n, short, all)
		}
		verb.Flags().VisitAll(func(flag *pflag.Flag) {
			if !strings.Contains(all, "--"+flag.Name+" ") {
				t.Errorf("%s --help-all leaves out --%s", verb.Name(), flag.Name)
			}
		})
	}
}

func TestDurationsTakeDays(t *testing.T) {
	for word, want := range map[string]time.Duration{"7d": 168 * time.Hour, "1d12h": 36 * time.Hour, "0.5d": 12 * time.Hour, "90s": 90 * time.Second, "0": 0} {
		var got duration
		if err := got.Set(word); err != nil || time.Duration(got) != want {
			t.Errorf("%s: %v, %v", word, got, err)
		}
	}
	for _, word := range []string{"", "d", "7", "1h1d", "1d-1h", "1d1d", "999999d", "7days"} {
		if new(duration).Set(word) == nil {
			t.Errorf("%q was taken", word)
		}
	}
}
