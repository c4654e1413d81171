package briefs

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/notice"
	"github.com/wavedeck/wavedeck/internal/text"
)

// MaxWave is the most briefs that one wave may have.
const MaxWave = 1000

// maxFiles is the most files that are read for a wave. Most of a tracker's tasks are done.
const maxFiles = 10 * MaxWave

// ExampleGoal is the goal of the example brief that init writes.
const ExampleGoal = `Write CONTRIBUTING.md, or bring it up to date.

Say how to build the project and how to run its tests. Give only commands that
you have run here, and keep it under 40 lines.`

// ErrNoBriefs means that the folders that were given hold no brief.
var ErrNoBriefs = errors.New("no briefs")

// Input is dispatch's command line.
type Input struct {
	Paths   []string            // files, folders, and "-" for Stdin
	Stdin   io.Reader           // read only for "-"
	Prompt  string              // one more brief, if not empty
	Goals   []string            // more briefs, each given as an argument
	Flags   map[string][]string // by Key.Name, only those given; they apply to every brief
	Command []string            // what follows "--"
	Issues  []Issue             // more briefs
	Only    []string            // if set, the files of Paths that are wanted
	// MayBeEmpty means that a folder with no brief is not worth a warning.
	MayBeEmpty bool
	OnSkip     notice.Func // is told of the files that are skipped

	OpenFile func(path string) (*os.File, error) // nil for os.Open
}

// A Draft is a brief as it was written. What is wrong with it is kept for
// Preflight to list with everything else.
type Draft struct {
	File string // its path, "stdin", "goal", "--prompt" or "command"

	files      text.Files // by which it was read, and so are the files beside it
	goal       string
	values     map[string]value
	issue      *Issue // if it was made from one
	foreign    []foreignKey
	strayKeys  []strayKey
	isFile     bool // File is a regular file, so its name can be the worker's
	fromFolder bool // it was found in a folder, and not asked for by name
	unreadable bool // its keys could not be read, so further checks would only guess
	problems   []Problem

	fields    []field
	needs     []need
	specFiles []string        // the other files of its folder, if that is one job
	skipped   map[string]bool // the names that the wave's finished tasks would have had
}

// start is the position for a problem with the brief as a whole.
func (d *Draft) start() Position {
	if d.isFile || d.File == "stdin" {
		return Position{d.File, 1}
	}
	return Position{File: d.File}
}

func (d *Draft) refuse(line int, format string, args ...any) {
	d.problems = append(d.problems, problem(Position{d.File, line}, format, args...))
}

// giveUp refuses the draft, and spares it the checks that depend on its keys.
func (d *Draft) giveUp(line int, format string, args ...any) {
	d.unreadable = true
	d.refuse(line, format, args...)
}

// Load reads the drafts that in names, without the tasks that are finished. It fails only if it finds none or too many.
func Load(in Input) ([]*Draft, error) {
	files, fromFolder, empty, err := expandFolders(in.Paths)
	if err != nil {
		return nil, err
	}
	if len(empty) > 0 && !in.MayBeEmpty {
		if len(files) == 0 {
			return nil, noBriefsIn(empty[0])
		}
		in.OnSkip.Warnf("skipping %s with no briefs: %s", text.Count(len(empty), "folder"), text.QuoteList(empty))
	}
	tooMany := apperr.Errorf("more than 1,000 briefs, the limit for a wave").WithHint("split it into several waves")
	if in.Only == nil && len(files) > maxFiles {
		return nil, tooMany
	}
	var read []*Draft
	for _, path := range files {
		d := loadFile(path, text.Files{Stdin: in.Stdin, Open: in.OpenFile})
		d.fromFolder = fromFolder[path]
		read = append(read, d)
	}
	drafts := slices.DeleteFunc(joinSpecFolders(withoutSources(slices.Clone(read))), (*Draft).isExample)
	if in.Only != nil {
		drafts = slices.DeleteFunc(drafts, func(d *Draft) bool { return !slices.Contains(in.Only, d.File) })
	}
	hasFinished := slices.ContainsFunc(drafts, (*Draft).isFinished)
	drafts = withoutNonTasks(drafts, in)
	linkNeeds(drafts, read)
	for _, issue := range in.Issues {
		drafts = append(drafts, issue.draft())
	}
	for _, goal := range in.Goals {
		drafts = append(drafts, draftOfText("goal", goal))
	}
	if in.Prompt != "" {
		drafts = append(drafts, draftOfText("--prompt", in.Prompt))
	}
	if len(drafts) > MaxWave {
		return nil, tooMany
	}
	if len(drafts) == 0 && !hasFinished {
		d, err := draftOfFlags(in)
		if err != nil {
			return nil, err
		}
		drafts = append(drafts, d)
	}
	for _, d := range drafts {
		if err := d.applyFlags(in); err != nil {
			return nil, err
		}
	}
	return drafts, nil
}

func draftOfText(label, brief string) *Draft {
	doc, err := text.Read(strings.NewReader(brief), text.MaxMessage, "a brief")
	return newDraft(label, doc, err)
}

// draftOfFlags returns the draft for a call that has no file and no prompt.
func draftOfFlags(in Input) (*Draft, error) {
	switch {
	case len(in.Paths) > 0:
		return nil, apperr.Errorf("%w in %s", ErrNoBriefs, text.Escape(strings.Join(in.Paths, ", "))).
			WithHint("add your own; the example that init wrote is started only if you name its file")
	case len(in.Command) > 0 || len(in.Flags["command"]) > 0:
		return newDraft("command", "", nil), nil
	case slices.Contains(in.Flags["interactive"], "true"):
		return newDraft("--interactive", "", nil), nil
	}
	return nil, apperr.Errorf("no brief given").
		WithHint("give a goal in quotes, name a file or a folder, or pass --interactive for a blank session")
}

// isExample reports whether the draft is init's example, which was only found in a folder.
func (d *Draft) isExample() bool { return d.fromFolder && d.goal == ExampleGoal }

func (d *Draft) applyFlags(in Input) error {
	for _, name := range slices.Sorted(maps.Keys(in.Flags)) {
		key, err := findKey(name)
		if err != nil {
			return err
		}
		items := in.Flags[name]
		if len(items) == 0 {
			continue
		}
		if key.Type != List {
			items = items[len(items)-1:] // of a repeated flag, the last wins
		}
		d.values[key.Name] = value{items: items, level: fromFlag, at: Position{File: "--" + key.Name}}
	}
	if len(in.Command) > 0 {
		d.values["command"] = value{items: in.Command, isList: true, level: fromFlag, at: Position{File: "command"}}
	}
	return nil
}

// expandFolders replaces each folder with its briefs, and drops a file given twice.
func expandFolders(paths []string) (files []string, fromFolder map[string]bool, empty []string, err error) {
	fromFolder = map[string]bool{}
	add := func(path string, inFolder bool) {
		if _, seen := fromFolder[path]; !seen {
			files = append(files, path)
			fromFolder[path] = inFolder
		} else if !inFolder {
			fromFolder[path] = false
		}
	}
	for _, path := range paths {
		if info, err := os.Stat(path); path == "-" || err != nil || !info.IsDir() {
			add(filepath.Clean(path), false)
			continue
		}
		entries, err := os.ReadDir(path)
		if err != nil {
			return nil, nil, nil, errors.New(text.Escape(err.Error()))
		}
		entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool { return !isBrief(e) })
		if len(entries) == 0 {
			empty = append(empty, path)
		}
		for _, e := range entries {
			add(filepath.Join(path, e.Name()), true)
		}
	}
	return files, fromFolder, empty, nil
}

// noBriefsIn points to a subfolder that has some, as other tools keep their tasks one level down.
func noBriefsIn(folder string) error {
	err := apperr.Errorf("%w in %s", ErrNoBriefs, text.Escape(folder))
	entries, _ := os.ReadDir(folder) // it has just been read
	var below []string
	for _, e := range entries {
		path := filepath.Join(folder, e.Name())
		if inside, _ := os.ReadDir(path); e.Name()[0] != '.' && slices.ContainsFunc(inside, isBrief) {
			below = append(below, path)
		}
	}
	if len(below) > 0 {
		return err.WithHint("subfolders are not read, so name those that you want: %s", text.QuoteList(below))
	}
	return err.WithHint("a brief's name ends in .md, .markdown or .txt")
}

// Versions returns, for each file that paths name, a text that changes when the file does.
func Versions(paths []string) map[string]string {
	files, _, _, _ := expandFolders(paths) // Load reports the same error
	versions := map[string]string{}
	for _, file := range files {
		if info, err := os.Stat(file); err == nil {
			versions[file] = fmt.Sprint(info.Size(), info.ModTime().UnixNano())
		}
	}
	return versions
}

func isBrief(e os.DirEntry) bool {
	name := strings.ToLower(e.Name())
	ext := filepath.Ext(name)
	isFile := e.Type().IsRegular() || e.Type() == os.ModeSymlink
	return isFile && hasBriefEnding(name) && name[0] != '.' && name != "readme"+ext
}

func loadFile(path string, files text.Files) *Draft {
	doc, err := files.Read(path, text.MaxMessage, "a brief")
	if path == "-" {
		d := newDraft("stdin", doc, err)
		d.readFields()
		return d
	}
	if errors.Is(err, fs.ErrNotExist) && looksLikePrompt(path) {
		err = apperr.Errorf("%w", err).WithHint("a goal goes in quotes; if it is one word or looks like a file, put --prompt before it")
	}
	d := newDraft(path, doc, err)
	d.files = files
	// The name of a pipe, such as /dev/fd/63, says nothing about the work.
	info, err := os.Stat(path)
	d.isFile = err == nil && info.Mode().IsRegular() && !strings.HasPrefix(path, "/dev/")
	d.readFields()
	return d
}

func looksLikePrompt(path string) bool {
	return strings.Contains(path, " ") || !strings.ContainsAny(path, "./")
}

func newDraft(file, doc string, err error) *Draft {
	d := &Draft{File: file, values: map[string]value{}}
	if err != nil {
		d.giveUp(0, "%v", err)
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
					if p != d.File {
						sources[p] = true
					}
				}
			}
		}
	}
	return slices.DeleteFunc(drafts, func(d *Draft) bool {
		return d.fromFolder && len(d.values) == 0 && sources[d.File]
	})
}

// IsFromFolder reports whether the draft was found in a folder, and not asked for by name.
func (d *Draft) IsFromFolder() bool { return d.fromFolder }
