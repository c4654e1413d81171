package e2e_test

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/wavedeck/wavedeck/cmd/cli"
	"github.com/wavedeck/wavedeck/skills"
)

var update = flag.Bool("update", false, "rewrite docs/commands.md and the output in docs/tutorial.md")

func pages(t *testing.T) map[string]string {
	paths, _ := filepath.Glob("../../docs/*.md")
	contributors, _ := filepath.Glob("../../docs/contributing/*.md")
	texts := map[string]string{}
	for _, path := range slices.Concat(paths, contributors, []string{"../../README.md"}) {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		texts[path] = string(text)
	}
	return texts
}

func fences(text, language string) (blocks []string) {
	for _, match := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```$").FindAllStringSubmatch(text, -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

// Each page's sh blocks run in order, in a scratch repository. Where a line is meant to fail, it ends in "# exit N".
func TestTheManualsExamplesRun(t *testing.T) {
	t.Parallel()
	failing := regexp.MustCompile(`(?m)^(wavedeck .*?) +# exit (\d).*$`)
	for path, text := range pages(t) {
		blocks := fences(text, "sh")
		if len(blocks) == 0 || strings.HasSuffix(path, "README.md") || strings.HasSuffix(path, "everyday.md") {
			continue // the recipes have a test of their own
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			w := newWorld(t)
			if strings.Contains(strings.Join(blocks, ""), "npm ") {
				onlyExhaustive(t) // npm is slow to start
				if _, err := exec.LookPath("npm"); err != nil {
					t.Skip("this page needs npm")
				}
			}
			const expectExit = `code=0; $1 || code=$$?; test $$code = $2`
			script := exec.Command("sh", "-exc", failing.ReplaceAllString(strings.Join(blocks, "\n"), expectExit))
			script.Dir = w.Dir
			script.Env = append(w.Env,
				"npm_config_offline=true", "npm_config_update_notifier=false", "npm_config_audit=false")
			if out, err := script.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, out[max(len(out)-4000, 0):])
			}
		})
	}
}

func TestEveryCommandInTheManualAndTheSkillsParses(t *testing.T) {
	texts := pages(t)
	delete(texts, "../../docs/commands.md")
	for _, skill := range skills.All() {
		texts[skill.Name] = skill.Text
	}
	checked := 0
	for name, text := range texts {
		for line := range strings.Lines(strings.Join(slices.Concat(fences(text, "sh"), fences(text, "text")), "")) {
			line, ok := strings.CutPrefix(strings.TrimPrefix(line, "$ "), "wavedeck ")
			if !ok {
				continue
			}
			if err := parse(line); err != nil {
				t.Errorf("%s: wavedeck %s: %v", name, strings.TrimSpace(line), err)
			}
			checked++
		}
	}
	for _, c := range cli.Root().Commands() {
		for line := range strings.Lines(c.Example) {
			if err := parse(strings.TrimPrefix(line, "  wavedeck ")); err != nil {
				t.Errorf("the example %q: %v", line, err)
			}
		}
	}
	if checked < 50 || parse("gate --nope") == nil || parse("show") == nil || parse("nope") == nil || parse("gate --any --all") == nil {
		t.Fatalf("this test proves little: it saw %d commands, or passes a wrong one", checked)
	}
}

// parse takes a command line as far as it can go without running.
func parse(line string) error {
	args, err := shellquote.Split(regexp.MustCompile(`( +#| \| ).*`).ReplaceAllString(" "+line, ""))
	if err != nil {
		return err
	}
	root := cli.Root()
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()
	c, rest, err := root.Find(args)
	if err != nil {
		return err
	}
	c.InitDefaultHelpFlag()
	if err := c.ParseFlags(rest); err != nil {
		return err
	}
	return errors.Join(c.ValidateArgs(c.Flags().Args()), c.ValidateRequiredFlags())
}

func TestTheCommandReferenceMatchesHelp(t *testing.T) {
	var page strings.Builder
	page.WriteString("# Commands\n\nEvery command also takes `--json` and `--repo PATH` (`-C`), " +
		"and flags on either side of its arguments. " +
		"[Scripting](scripting.md)\nhas the exit codes and the JSON. " +
		"`--help-all` adds a few flags that the defaults make needless. `go test ./cmd/e2e -run Reference -update` writes this page.\n")
	var describe func(c *cobra.Command)
	describe = func(c *cobra.Command) {
		heading := strings.TrimPrefix(c.CommandPath(), "wavedeck ")
		fmt.Fprintf(&page, "\n## %s\n\n```text\n%s\n\n%s\n", heading, c.UseLine(), cmp.Or(c.Long, c.Short+"."))
		if flags := c.LocalFlags().FlagUsages(); flags != "" && c.HasParent() {
			page.WriteString("\n" + flags)
		}
		page.WriteString("```\n")
		for _, sub := range c.Commands() {
			describe(sub)
		}
	}
	describe(cli.Root())
	const path = "../../docs/commands.md"
	if *update {
		if err := os.WriteFile(path, []byte(page.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if have, _ := os.ReadFile(path); string(have) != page.String() {
		t.Fatal("docs/commands.md differs from --help; run this test with -update")
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	texts := pages(t)
	for path, text := range texts {
		for _, link := range regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`).FindAllStringSubmatch(text, -1) {
			target := filepath.Join(filepath.Dir(path), cmp.Or(link[1], filepath.Base(path)))
			heading := regexp.MustCompile(`(?mi)^#+ ` + strings.ReplaceAll(link[2], "-", ",?[ -]"))
			lacksHeading := link[2] != "" && !heading.MatchString(strings.ReplaceAll(texts[target], "'", ""))
			if _, err := os.Stat(target); err != nil || lacksHeading {
				t.Errorf("%s: the link %s leads nowhere", path, link[0])
			}
		}
	}
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	texts := pages(t)
	for path := range texts {
		page := strings.TrimPrefix(path, "../../")
		if page != "README.md" && !strings.Contains(texts["../../README.md"], "]("+page+") |") {
			t.Errorf("the table in README.md has no row for %s", page)
		}
	}
}
