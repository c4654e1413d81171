package main

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
	"github.com/spf13/pflag"

	"github.com/wavedeck/wavedeck/cmd/cli"
)

func copyDocs(stage, root string) error {
	for _, name := range []string{"LICENSE", "README.md"} {
		text, err := os.ReadFile(filepath.Join(root, name))
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(stage, name), text, 0o644); err != nil {
			return err
		}
	}
	return os.CopyFS(filepath.Join(stage, "docs"), os.DirFS(filepath.Join(root, "docs")))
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
		value, usage := pflag.UnquoteUsage(f)
		term := "**--" + f.Name + "**"
		if f.Shorthand != "" {
			term = "**-" + f.Shorthand + "**, " + term
		}
		if f.NoOptDefVal == "" {
			term += " *" + strings.ToUpper(strings.TrimSuffix(value, "Array")) + "*"
		}
		if !slices.Contains([]string{"", "[]", "false", "0"}, f.DefValue) {
			usage += " (default " + f.DefValue + ")"
		}
		c.Long += term + "\n: " + escape(usage) + "\n\n"
		f.Hidden = true
	}
	c.LocalFlags().VisitAll(list)
	c.InheritedFlags().VisitAll(list)
	for _, verb := range c.Commands() {
		asMarkdown(verb)
	}
}

func writeCompletions(stage string) error {
	dir, root := filepath.Join(stage, "completions"), cli.Root()
	return errors.Join(
		os.MkdirAll(dir, 0o755),
		root.GenBashCompletionFileV2(filepath.Join(dir, "wavedeck.bash"), true),
		root.GenZshCompletionFile(filepath.Join(dir, "_wavedeck")),
		root.GenFishCompletionFile(filepath.Join(dir, "wavedeck.fish"), true))
}

// pack returns a .tar.gz of files under one folder, top. It does not record who built it, or when.
func pack(files fs.FS, top string, date time.Time) ([]byte, error) {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	archive := tar.NewWriter(zipped)
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		header := &tar.Header{Name: path.Join(top, name), Mode: 0o644, ModTime: date}
		if entry.IsDir() {
			header.Name, header.Typeflag, header.Mode = header.Name+"/", tar.TypeDir, 0o755
			return archive.WriteHeader(header)
		}
		data, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		header.Size = int64(len(data))
		if name == "wavedeck" {
			header.Mode = 0o755
		}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		_, err = archive.Write(data)
		return err
	})
	err = errors.Join(err, archive.Close(), zipped.Close())
	return out.Bytes(), err
}
