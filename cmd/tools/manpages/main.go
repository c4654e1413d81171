// Manpages writes the man pages and the shell completions of a release. GoReleaser runs it.
package main

import (
	"cmp"
	"errors"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
	"github.com/spf13/pflag"

	"github.com/wavedeck/wavedeck/cmd/cli"
)

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: manpages DIR VERSION DATE")
	}
	date, err := time.Parse(time.RFC3339, os.Args[3])
	if err := errors.Join(err, writeManual(os.Args[1], os.Args[2], date), writeCompletions(os.Args[1])); err != nil {
		log.Fatal(err)
	}
}

func writeManual(stage, version string, date time.Time) error {
	dir := filepath.Join(stage, "man", "man1")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root := cli.Root()
	asMarkdown(root)
	header := &doc.GenManHeader{Source: "wavedeck " + version, Manual: "wavedeck manual", Date: &date}
	return doc.GenManTree(root, header, dir)
}

// asMarkdown rewrites the help texts, which are plain, for the man page generator, which reads Markdown. It lists the
// flags too: the generator would spell them "--owns=[]".
func asMarkdown(c *cobra.Command) {
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "_", `\_`, "[", `\[`, "<", `\<`, "`", "\\`").Replace
	c.DisableAutoGenTag, c.DisableFlagsInUseLine = true, true
	c.Short, c.Long = escape(c.Short), escape(cmp.Or(c.Long, c.Short+"."))+"\n\n# OPTIONS\n"
	c.InitDefaultHelpFlag()
	c.InitDefaultVersionFlag()
	list := func(f *pflag.Flag) {
		if f.Hidden {
			return
		}
		value, usage := pflag.UnquoteUsage(f)
		term := "**--" + f.Name + "**"
		if f.Shorthand != "" {
			term = "**-" + f.Shorthand + "**, " + term
		}
		if f.NoOptDefVal == "" {
			term += " *" + value + "*"
		}
		if !slices.Contains([]string{"", "false", "0"}, f.DefValue) {
			usage += " (default " + f.DefValue + ")"
		}
		c.Long += term + "\n: " + escape(usage) + "\n\n"
	}
	c.LocalFlags().VisitAll(list)
	c.InheritedFlags().VisitAll(list)
	for _, verb := range c.Commands() {
		asMarkdown(verb)
	}
	c.LocalFlags().VisitAll(func(f *pflag.Flag) { f.Hidden = true }) // from the generator, once the verbs have listed those that they inherit
}

func writeCompletions(stage string) error {
	dir, root := filepath.Join(stage, "completions"), cli.Root()
	return errors.Join(
		os.MkdirAll(dir, 0o755),
		root.GenBashCompletionFileV2(filepath.Join(dir, "wavedeck.bash"), true),
		root.GenZshCompletionFile(filepath.Join(dir, "_wavedeck")),
		root.GenFishCompletionFile(filepath.Join(dir, "wavedeck.fish"), true))
}
