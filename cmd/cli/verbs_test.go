package cli

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"

	"github.com/wavedeck/wavedeck/cmd/api"
)

// documents returns an empty one of each type that a verb answers with.
func documents() []api.Document {
	return []api.Document{
		&api.AcceptDoc{}, &api.BindDoc{}, &api.DevDoc{}, &api.DiffDoc{}, &api.DispatchDoc{}, &api.DoctorDoc{},
		&api.GateDoc{}, &api.HandoffDoc{}, &api.InboxDoc{}, &api.InitDoc{}, &api.LandDoc{}, &api.LsDoc{},
		&api.PathDoc{}, &api.PlanDoc{}, &api.PruneDoc{}, &api.ReadDoc{}, &api.ReportDoc{}, &api.ResumeDoc{},
		&api.SendDoc{}, &api.ShowDoc{}, &api.Status{}, &api.SummaryDoc{}, &api.TextDoc{}, &api.TrustDoc{},
		&api.VerifyDoc{}, &api.WorkersDoc{},
	}
}

func TestEachDocumentIsListed(t *testing.T) {
	listed := map[string]bool{"WorkerDoc": true} // it is only a part of others
	for _, doc := range documents() {
		listed[reflect.TypeOf(doc).Elem().Name()] = true
	}
	files, _ := filepath.Glob("../api/*.go")
	if len(files) == 0 {
		t.Fatal("package api is not beside this one")
	}
	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range regexp.MustCompile(`(?m)^type ([A-Z]\w*Doc) `).FindAllStringSubmatch(string(source), -1) {
			if !listed[match[1]] {
				t.Errorf("documents lacks %s, of %s", match[1], file)
			}
		}
	}
}

func TestEachVerbsDocumentHasTheStatus(t *testing.T) {
	for _, doc := range documents() {
		doc.SetStatus(errors.New("refused"))
		encoded, err := json.Marshal(doc)
		if err != nil || !strings.HasPrefix(string(encoded), `{"exit_code":1,"error":"refused"`) {
			t.Errorf("%T: %s %v", doc, encoded, err)
		}
	}
}

func TestEachVerbsDocumentHasATextForm(t *testing.T) {
	for _, doc := range documents() {
		var out strings.Builder
		doc.SetStatus(errors.New("refused"))
		printText(&out, doc)
		if strings.Contains(out.String(), noTextForm) {
			t.Errorf("printText has no case for %T", doc)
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
	goType := regexp.MustCompile(`--[\w-]+ (string|stringArray|strings|int|duration|func|boolfunc) `)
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

func TestAHiddenFlagWorksAndOnlyHelpAllListsIt(t *testing.T) {
	for flag, verb := range map[string][]string{"--poll": {}, "--backoff": {"run"}, "--stall": {"gate"}, "--wait": {"resume"}} {
		listed := helpOf(t, append(verb, flag+"=1s", "--help")...) + helpOf(t, slices.Concat([]string{"__complete"}, verb, []string{"--"})...)
		if strings.Contains(listed, flag) || !strings.Contains(listed, "--json\t") {
			t.Errorf("%s %s: help and completion give:\n%s", verb, flag, listed)
		}
		if all := helpOf(t, append(verb, "--help-all")...); !strings.Contains(all, flag+" TIME") {
			t.Errorf("%s %s: --help-all gives:\n%s", verb, flag, all)
		}
	}
}
