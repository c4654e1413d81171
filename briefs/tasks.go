package briefs

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/wavedeck/wavedeck/internal/text"
)

// Trackers that keep tasks in files agree on a few fields. This file reads those, whichever tool wrote them.

// A field is a foreign key, or a line such as "**Status:** open" at the top of the goal.
type field struct {
	meaning string // id, status, needs or repo
	values  []string
	line    int // 0 if it is in the goal
}

// meaningOf returns what a field's name stands for, or "".
func meaningOf(name string) string {
	switch keyLetters(name) {
	case "id", "taskid":
		return "id"
	case "status", "state":
		return "status"
	case "dependencies", "dependson", "depends", "deps", "blockedby":
		return "needs"
	case "repo", "repository":
		return "repo"
	}
	return ""
}

var (
	fieldLine = text.Pattern(`^[-#*_ ]*(\pL+(?:[ _-]\pL+)?)[*_]*:[*_]*\s*(.*)$`)
	// numberedID matches "TASK-2", "#2" and "002". Its group is the number.
	numberedID = text.Pattern(`(?i)^[a-z]*[-_#]?0*(\d[\d.]*)$`)
	checkBox   = text.Pattern(`^\s*(?:[-*+]|\d+[.)]) +\[(.)\](\*?)(?: +|$)`) // a star makes it optional
)

func (d *Draft) readFields() {
	for _, key := range d.foreign {
		if meaning := meaningOf(key.name); meaning != "" {
			d.fields = append(d.fields, field{meaning, key.values(), key.line})
		}
	}
	if !d.isFile {
		return
	}
	heading := ""
	for line := range strings.Lines(withoutMarkup(d.goal)) {
		line = strings.TrimSpace(line)
		switch match := fieldLine().FindStringSubmatch(line); {
		case line == "":
		case match != nil:
			d.addField(match[1], match[2])
			heading = ""
		case line[0] == '#':
			heading = strings.Trim(line, "# ")
		case meaningOf(heading) == "status":
			d.addField(heading, line)
			heading = ""
		default:
			return // below the first prose, such a line may be an example
		}
	}
}

func (d *Draft) addField(name, written string) {
	f := field{meaning: meaningOf(name), values: splitValues(written)}
	if f.meaning == "needs" { // "Dependencies: Go 1.22" names no task
		f.values = slices.DeleteFunc(f.values, func(id string) bool { return !numberedID().MatchString(id) })
	}
	if f.meaning != "" {
		d.fields = append(d.fields, f)
	}
}

func splitValues(written string) (values []string) {
	for value := range strings.SplitSeq(written, ",") {
		value = strings.Trim(value, " \t[]\"'`*")
		if !slices.Contains([]string{"", "-", "~", "none", "null", "n/a"}, strings.ToLower(value)) {
			values = append(values, value)
		}
	}
	return values
}

// values returns the key's value, or the items of its list.
func (key foreignKey) values() (values []string) {
	var mapping map[string]yaml.Node
	if yaml.Unmarshal([]byte(strings.Join(key.lines, "\n")), &mapping) != nil {
		_, written, _ := strings.Cut(key.lines[0], ":")
		return splitValues(written)
	}
	node := mapping[key.name]
	for _, item := range append(node.Content, &node) {
		if node.Kind != yaml.MappingNode {
			values = append(values, splitValues(item.Value)...)
		}
	}
	return values
}

// field returns the first field that has this meaning and a value.
func (d *Draft) field(meaning string) (f field, value string) {
	for _, f := range d.fields {
		if f.meaning == meaning && len(f.values) > 0 {
			return f, f.values[0]
		}
	}
	return field{}, ""
}

var finalStatus = text.Pattern(`(?i)^\PL*(done|completed?|closed|finished|resolved|merged|shipped|archived|` +
	`cancell?ed|abandoned|duplicate|obsolete|superseded|won['’]?t[ _-]?(do|fix))\PL*$`)

// isFinished reports whether the file is marked done or cancelled, or has nothing but headings and ticked boxes.
func (d *Draft) isFinished() bool {
	if _, status := d.field("status"); d.isFile && status != "" && finalStatus().MatchString(status) {
		return true
	}
	if !d.isFile || !strings.Contains(strings.ToLower(d.goal), "[x]") {
		return false
	}
	o := outlineOf(d.goal)
	return o.ticked > 0 && o.open == 0 && (o.prose == 0 || d.specFiles != nil)
}

// An outline counts the lines of a text that are not headings. What is indented below a box belongs to that box.
type outline struct{ ticked, open, prose int }

func outlineOf(goal string) (o outline) {
	isInBox := false
	for line := range strings.Lines(withoutMarkup(goal)) {
		line = strings.TrimRight(line, " \t\n")
		switch box := checkBox().FindStringSubmatch(line); {
		case box != nil && strings.EqualFold(box[1], "x"):
			o.ticked++
			isInBox = true
		case box != nil && box[2] == "*":
			isInBox = true
		case box != nil:
			o.open++
			isInBox = true
		case line == "", isInBox && strings.ContainsAny(line[:1], " \t"):
		case headingMark().MatchString(line) || isRule(line):
			isInBox = false
		default:
			o.prose++
			isInBox = false
		}
	}
	return o
}

// A need is a task that a draft depends on.
type need struct {
	id   string
	line int
	task *Draft // nil if no file beside the draft has that id
}

// linkNeeds finds the tasks that each wanted draft depends on, among the files of its folder. Those may not all be
// among the drafts that were read.
func linkNeeds(wanted, read []*Draft) {
	folders, skipped := map[string]taskIndex{}, map[string]bool{}
	for _, d := range read {
		if d.isFinished() {
			skipped[d.nameFromFile(0)], skipped[strings.Join(d.values["name"].items, "")] = true, true
		}
	}
	for _, d := range wanted {
		d.skipped = skipped
		for _, f := range d.fields {
			if f.meaning != "needs" {
				continue
			}
			folder := filepath.Dir(d.File)
			if d.isFile && folders[folder] == nil && len(f.values) > 0 {
				folders[folder] = indexTasks(folder, read, d.files)
			}
			for _, id := range f.values {
				d.needs = append(d.needs, need{id, f.line, folders[folder].find(id)})
			}
		}
	}
}

// A taskIndex has the tasks of a folder by id and by file name, in lower case, and by number.
type taskIndex map[string]*Draft

func indexTasks(folder string, read []*Draft, files text.Files) taskIndex {
	byFile := map[string]*Draft{}
	for _, d := range read {
		byFile[d.File] = d
	}
	index := taskIndex{}
	paths, _, _, _ := expandFolders([]string{folder}) // if it cannot be listed, each id draws a warning
	for _, file := range paths {
		d := byFile[file]
		if d == nil {
			d = loadFile(file, files)
		}
		_, id := d.field("id")
		stem := strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
		id = cmp.Or(id, startOfFileName().FindString(stem))
		for _, key := range []string{id, stem, filepath.Base(file), numberKey(id)} {
			// Of two tasks with one id, the open one is the one to wait for.
			if other := index[strings.ToLower(key)]; key != "" && (other == nil || other.isFinished()) {
				index[strings.ToLower(key)] = d
			}
		}
	}
	return index
}

var startOfFileName = text.Pattern(`^[A-Za-z]*[-_]?\d+(\.\d+)*`)

// numberKey lets "2" find "TASK-002", and an id keep its meaning when a tracker changes its prefix.
func numberKey(id string) string {
	if match := numberedID().FindStringSubmatch(id); match != nil {
		return "/" + match[1]
	}
	return ""
}

func (x taskIndex) find(id string) *Draft { return cmp.Or(x[strings.ToLower(id)], x[numberKey(id)]) }

// addNeedsToAfter puts each brief after the workers of the tasks that it depends on.
func (p *preflight) addNeedsToAfter(asWritten []*entry) {
	nameOf := map[*Draft]string{}
	for _, e := range asWritten {
		nameOf[e.draft] = e.Name
	}
	for _, e := range p.wave {
		for _, n := range e.draft.needs[:min(len(e.draft.needs), MaxWave)] {
			at, name := Position{e.draft.File, max(n.line, 1)}, nameOf[n.task]
			if n.task != nil && (n.task == e.draft || n.task.isFinished()) {
				continue
			}
			if name == "" {
				name = p.workerOf(n)
			}
			switch {
			case name != "":
				e.After = append(slices.Clone(e.After), name)
			case e.Adopted, n.task != nil && slices.ContainsFunc(p.finished, n.isWorkOf):
			case n.task == nil:
				p.warn(at, "it depends on %s, which no file beside it has as its id, so it does not wait for that", text.QuoteShort(n.id))
			default:
				p.report(at, "it depends on "+text.QuoteShort(n.task.File)+",", mistake{
					"which is not marked done and has no worker; add that file, or mark it done", p.Caller.IsRun,
				})
			}
		}
	}
}

// workerOf returns the worker outside the wave's files that a need stands for, or "".
func (p *preflight) workerOf(n need) string {
	if name := strings.ToLower(n.id); n.task == nil && (p.byName[name] != nil || p.existing[name] != nil) {
		return name
	}
	for _, w := range p.Workers {
		if n.task != nil && !w.Pruned && n.isWorkOf(w) {
			return cmp.Or(w.Group, w.Name)
		}
	}
	return ""
}

func (n need) isWorkOf(w Existing) bool {
	return !w.IsReview && (w.Source == n.task.File || w.Name == n.task.nameFromFile(0))
}

// checkRepository looks for a brief that was written for another repository. A line of the goal may mean something
// else by that word, so it draws only a warning.
func (p *preflight) checkRepository(e *entry) {
	f, named := e.draft.field("repo")
	if named == "" || p.Names == nil {
		return
	}
	lastPart := func(s string) string {
		return strings.ToLower(strings.TrimSuffix(path.Base(strings.ReplaceAll(s, ":", "/")), ".git"))
	}
	isOurs := func(name string) bool {
		return name == "." || slices.ContainsFunc(p.Names(), func(ours string) bool { return lastPart(ours) == lastPart(name) })
	}
	if !slices.ContainsFunc(f.values, isOurs) {
		p.report(Position{e.draft.File, max(f.line, 1)}, "this brief is for the repository "+text.QuoteShort(named)+",",
			mistake{"and this is another; dispatch it there with --repo PATH, or remove that line", f.line > 0})
	}
}
