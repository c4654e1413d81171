package briefs

import (
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/text"
)

// MaxWave is the most briefs that one wave may have.
const MaxWave = 1000

// Input is dispatch's command line.
type Input struct {
	Paths   []string            // files, folders, and "-" for Stdin
	Stdin   io.Reader           // read only for "-"
	Prompt  string              // one more brief, if not empty
	Flags   map[string][]string // by Key.Name, only those given; they apply to every brief
	Command []string            // what follows "--"
}

// A Draft is a brief as it was written. What is wrong with it is kept for
// Preflight to list with everything else.
type Draft struct {
	File string // its path, "stdin", "--prompt" or "command"

	goal     string
	values   map[string]value
	named    bool // File is a regular file, which names the worker
	listed   bool // found in a folder, not asked for by name
	unread   bool // so its other problems would be guesses
	problems []Problem
}

func (d *Draft) start() Position {
	if d.named || d.File == "stdin" {
		return Position{d.File, 1}
	}
	return Position{File: d.File}
}

func (d *Draft) refuse(line int, format string, args ...any) {
	d.problems = append(d.problems, problem(Position{d.File, line}, format, args...))
}

// Load reads the drafts that in names. It fails only if there are none or too many.
func Load(in Input) ([]*Draft, error) {
	files, listed, err := expand(in.Paths)
	if err != nil {
		return nil, err
	}
	if len(files) > MaxWave || len(files) == MaxWave && in.Prompt != "" {
		return nil, apperr.Errorf("more than 1,000 briefs, the limit for a wave").
			WithHint("split it into several waves")
	}
	var drafts []*Draft
	for _, path := range files {
		d := loadFile(path, in.Stdin)
		d.listed = listed[path]
		drafts = append(drafts, d)
	}
	drafts = withoutSources(drafts)
	if in.Prompt != "" {
		doc, err := text.Read(strings.NewReader(in.Prompt), text.MaxMessage, "a brief")
		drafts = append(drafts, parsed("--prompt", doc, err))
	}
	if len(drafts) == 0 {
		if len(in.Command) == 0 && len(in.Flags["command"]) == 0 {
			return nil, apperr.Errorf("no brief given").WithHint("name a file or a folder, or pass --prompt TEXT")
		}
		drafts = append(drafts, parsed("command", "", nil))
	}
	for _, d := range drafts {
		for _, name := range slices.Sorted(maps.Keys(in.Flags)) {
			k, unknown := findKey(name)
			items := in.Flags[name]
			if unknown != "" {
				return nil, errors.New(unknown)
			} else if len(items) == 0 {
				continue
			}
			if k.Type != List {
				items = items[len(items)-1:]
			}
			d.values[k.Name] = value{items: items, level: fromFlag, at: Position{File: "--" + k.Name}}
		}
		if len(in.Command) > 0 {
			d.values["command"] = value{items: in.Command, exact: true, level: fromFlag, at: Position{File: "command"}}
		}
	}
	return drafts, nil
}

// expand replaces each folder with its briefs, and drops a file given twice.
func expand(paths []string) (files []string, listed map[string]bool, err error) {
	listed = map[string]bool{}
	add := func(path string, inFolder bool) {
		was, seen := listed[path]
		if !seen {
			files = append(files, path)
		}
		listed[path] = inFolder && (was || !seen)
	}
	for _, path := range paths {
		if info, err := os.Stat(path); path == "-" || err != nil || !info.IsDir() {
			add(filepath.Clean(path), false)
			continue
		}
		entries, err := os.ReadDir(path)
		if err != nil {
			return nil, nil, errors.New(text.Escape(err.Error()))
		}
		entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool { return !isBrief(e) })
		if len(entries) == 0 {
			return nil, nil, apperr.Errorf("no briefs in %s", text.Escape(path)).
				WithHint("a brief's name ends in .md, .markdown or .txt")
		}
		for _, e := range entries {
			add(filepath.Join(path, e.Name()), true)
		}
	}
	return files, listed, nil
}

func isBrief(e os.DirEntry) bool {
	name := strings.ToLower(e.Name())
	ext := filepath.Ext(name)
	return (e.Type().IsRegular() || e.Type() == os.ModeSymlink) && name[0] != '.' && name != "readme"+ext &&
		(ext == ".md" || ext == ".markdown" || ext == ".txt")
}

func loadFile(path string, stdin io.Reader) *Draft {
	if path == "-" {
		doc, err := text.Read(stdin, text.MaxMessage, "a brief")
		return parsed("stdin", doc, err)
	}
	doc, err := text.ReadFile(path, text.MaxMessage, "a brief")
	d := parsed(path, doc, err)
	// The name of a pipe, such as /dev/fd/63, says nothing about the work.
	info, err := os.Stat(path)
	d.named = err == nil && info.Mode().IsRegular() && !strings.HasPrefix(path, "/dev/")
	return d
}

func parsed(file, doc string, err error) *Draft {
	d := &Draft{File: file, values: map[string]value{}}
	if err != nil {
		d.unread = true
		d.refuse(0, "%v", err)
		return d
	}
	d.parse(doc)
	return d
}

// withoutSources drops the files of a folder that a brief beside them names as
// a source: a spec is not work to hand out.
func withoutSources(drafts []*Draft) []*Draft {
	sources := map[string]bool{}
	for _, d := range drafts {
		for _, key := range []string{"spec", "reference", "evidence"} {
			for _, path := range d.values[key].items {
				for _, p := range []string{filepath.Clean(path), filepath.Join(filepath.Dir(d.File), path)} {
					sources[p] = sources[p] || p != d.File
				}
			}
		}
	}
	return slices.DeleteFunc(drafts, func(d *Draft) bool { return d.listed && len(d.values) == 0 && sources[d.File] })
}
