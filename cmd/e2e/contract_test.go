package e2e_test

// The contract is what scripts may rely on: flags, exit codes, JSON, and the keys of briefs and settings.
//
// A golden file in testdata/contract lists facts about the released binary, one on a line. Each test here collects
// the same facts from this build, through its command line alone. A new fact is allowed. A missing one fails the test.
//
// The golden files are written only from the released binary, which -released builds from git's history:
//
//	go test ./cmd/e2e -tags exhaustive -run Contract -released

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/panes/clitest"
)

const releasedCommit = "9a858f6f4193f2c40bde2a58855d8550c6aa15a8"

var fromRelease = flag.Bool("released", false, "rewrite testdata/contract from the released commit")

// A contract collects the facts of one golden file.
type contract struct {
	world
	facts *[]string
}

// newContract returns a contract that is compared with its golden file when the test ends.
func newContract(t *testing.T, golden string, files ...string) contract {
	return contractIn(newWorld(t, files...), golden)
}

func contractIn(w world, golden string) contract {
	if *fromRelease {
		w = w.usingRelease()
	}
	c := contract{w, new([]string)}
	c.T.Cleanup(func() {
		if !c.T.Failed() {
			c.compare(filepath.Join("testdata", "contract", golden))
		}
	})
	return c
}

// usingRelease returns the world with the released binary, for its workers too.
func (w world) usingRelease() world {
	bin := clitest.BuildCommit(w.T, releasedCommit)
	return world{w.Using(bin).With("PATH=" + filepath.Dir(bin) + ":" + proc.Env{Vars: w.Env}.Get("PATH"))}
}

func (c contract) compare(golden string) {
	if *fromRelease {
		c.must(os.WriteFile(golden, []byte(strings.Join(*c.facts, "\n")+"\n"), 0o644))
		return
	}
	released, err := os.ReadFile(golden)
	c.must(err)
	for _, fact := range strings.Split(strings.TrimSpace(string(released)), "\n") {
		if slices.Contains(*c.facts, fact) {
			continue
		}
		subject, _, _ := strings.Cut(fact, " = ")
		found := "nothing"
		if i := slices.IndexFunc(*c.facts, func(f string) bool { return strings.HasPrefix(f, subject+" = ") }); i >= 0 {
			found = strings.TrimPrefix((*c.facts)[i], subject+" = ")
		}
		c.T.Errorf("%s has %q, but this build gives %s", golden, fact, found)
	}
}

func (c contract) addFact(subject string, value any) {
	*c.facts = append(*c.facts, fmt.Sprintf("%s = %v", subject, value))
}

// inside returns the contract for calls that a worker makes.
func (c contract) inside(worker string) contract { return contract{world{c.As(worker)}, c.facts} }

// call runs wavedeck with --json, and records its exit code and the type at each path of its document.
func (c contract) call(label string, args ...string) {
	c.T.Helper()
	result := c.Run(append([]string{"--json"}, args...)...)
	c.addFact(label+": exit", result.Code)
	var document any
	if err := json.Unmarshal([]byte(result.Stdout), &document); err != nil {
		c.T.Fatalf("%s: stdout is not one document: %v\n%+v", label, err, result)
	}
	shape := jsonShape{}
	shape.add("", document)
	delete(shape, "")
	for _, path := range slices.Sorted(maps.Keys(shape)) {
		slices.Sort(shape[path])
		c.addFact(label+": "+path, strings.Join(slices.Compact(shape[path]), " or "))
	}
	if result.Code != exitOK {
		c.T.Logf("%s: %s", label, result.Stderr)
	}
}

// A jsonShape has the types found at each path of a document. The items of an array share one path.
type jsonShape map[string][]string

// pinnedStrings matches the paths whose text is part of the contract too, since scripts compare it.
var pinnedStrings = regexp.MustCompile(`\.(outcome|state|kind|role|weight|owner|agent|decision|schema|code|` +
	`machine|checks|report\.status|verdict\.result|validation\.status|(owns|check|released|ready|removed)\[\])$`)

func (s jsonShape) add(path string, value any) {
	typeName := "null"
	switch value := value.(type) {
	case bool:
		typeName = "boolean"
	case float64:
		typeName = "number"
	case string:
		typeName = "string"
		if pinnedStrings.MatchString(path) {
			typeName = fmt.Sprintf("%q", value)
		}
	case []any:
		typeName = "array"
		for _, item := range value {
			s.add(path+"[]", item)
		}
	case map[string]any:
		typeName = "object"
		for key, field := range value {
			s.add(path+"."+key, field)
		}
	}
	s[path] = append(s[path], typeName)
}

var (
	helpVerb    = regexp.MustCompile(`(?m)^  ([a-z]+) +[A-Z]`)
	helpFlag    = regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[\w-]+)( \S+)?  +(.*)$`)
	helpDefault = regexp.MustCompile(`\(default (\S+)\)`)
)

func TestContractOfFlags(t *testing.T) {
	c := newContract(t, "flags.txt")
	commands := []string{"wavedeck", "wavedeck inbox bind"}
	for _, match := range helpVerb.FindAllStringSubmatch(c.Expect(exitOK, "--help-all").Stdout, -1) {
		commands = append(commands, "wavedeck "+match[1])
	}
	for _, command := range commands {
		verb := strings.Fields(command)[1:]
		help := c.Expect(exitOK, append(verb, "--help-all")...).Stdout
		for _, match := range helpFlag.FindAllStringSubmatch(help, -1) {
			shorthand, name, placeholder, usage := match[1], match[2], match[3], match[4]
			subject := command + " " + name
			if placeholder == "" {
				c.addFact(subject+": type", "switch")
			} else {
				c.addFact(subject+": type", c.flagType(verb, name))
			}
			if shorthand != "" {
				c.addFact(subject+": shorthand", shorthand)
			}
			if value := helpDefault.FindStringSubmatch(usage); value != nil {
				c.addFact(subject+": default", value[1])
			}
		}
	}
}

// flagType finds out which values a flag takes. Help shows only a placeholder, which may be reworded.
func (c contract) flagType(verb []string, name string) string {
	for _, sample := range []struct{ typeName, value string }{{"text", "word"}, {"integer", "7"}, {"duration", "7s"}} {
		if c.Run(slices.Concat(verb, []string{name + "=" + sample.value, "--help"})...).Code == exitOK {
			return sample.typeName
		}
	}
	return "unknown"
}
