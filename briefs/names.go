package briefs

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
)

const (
	maxName     = 64
	nameLetters = "abcdefghijklmnopqrstuvwxyz0123456789-"
)

// validName reports whether s can name a worker.
func validName(s string) bool {
	return len(s) <= maxName && !allDigits(s) && s[0] != '-' && strings.Trim(s, nameLetters) == ""
}

func allDigits(s string) bool { return strings.Trim(s, "0123456789") == "" }

func parseName(s string) (string, error) {
	if validName(s) {
		return s, nil
	}
	err := fmt.Errorf("%s must be lower-case letters, digits and hyphens, at most %d, not all digits",
		text.QuoteShort(s), maxName)
	if near := Slug(s); near != "" {
		err = fmt.Errorf("%w; try %q", err, near)
	}
	return "", err
}

// Slug makes a worker's name of s, leaving room for a suffix. It returns "" if
// s has no Latin letter or digit.
func Slug(s string) string { return slug(s, maxName, maxName-len("-review")) }

func slug(s string, maxWords, maxLen int) string {
	plain := strings.Map(func(r rune) rune {
		r = unicode.ToLower(r)
		switch {
		case unicode.Is(unicode.Mn, r) || r == '\'' || r == '’':
			return -1
		case r == '-' || !strings.ContainsRune(nameLetters, r):
			return ' '
		}
		return r
	}, norm.NFD.String(text.Clip(s, 256)))
	words := strings.Fields(plain)
	name := strings.Join(words[:min(len(words), maxWords)], "-")
	if name != "" && allDigits(name[:min(len(name), maxLen)]) {
		name = "brief-" + name
	}
	return strings.TrimRight(name[:min(len(name), maxLen)], "-")
}

// nameFromFile is the name that a brief's file gives it, if any. It starts with the names of that many folders.
func (d *Draft) nameFromFile(folders int) string {
	if !d.isFile {
		return ""
	}
	path, _ := filepath.Abs(d.File)
	parts := strings.Split(strings.TrimSuffix(path, filepath.Ext(path)), string(filepath.Separator))
	return Slug(strings.Join(parts[max(len(parts)-1-folders, 0):], " "))
}

// maxNameFolders is the most folders that are named to tell two files apart.
const maxNameFolders = 4

// nameFromFiles names briefs after their files. Files that have one name get the names of their folders too.
func (p *preflight) nameFromFiles(entries []*entry, folders int) {
	byName := map[string][]*entry{}
	for _, e := range entries {
		e.Name = e.draft.nameFromFile(folders)
		byName[e.Name] = append(byName[e.Name], e)
	}
	for name, sharing := range byName {
		folder := filepath.Dir(sharing[0].File)
		inOtherFolder := func(e *entry) bool { return filepath.Dir(e.File) != folder }
		if name != "" && folders < maxNameFolders && slices.ContainsFunc(sharing, inOtherFolder) {
			p.nameFromFiles(sharing, folders+1)
		}
	}
}

// earlierName returns the name that the brief's file got in an earlier wave, if that worker still exists.
func (p *preflight) earlierName(d *Draft) string {
	for folders := 0; d.isFile && len(p.existing) > 0 && folders <= maxNameFolders; folders++ {
		if w := p.existing[d.nameFromFile(folders)]; w != nil && w.Source == d.File {
			return w.Name
		}
	}
	return ""
}

// nameFromWords makes a name from the first words of the goal, or else from the command.
func nameFromWords(b *Brief) string {
	name := slug(withoutFiller(titleLine(b.Goal)), 4, 32)
	if name == "" && len(b.Command) > 0 {
		name = slug(filepath.Base(b.Command[0]), 4, 32)
	}
	if name == "" && b.Interactive {
		return "session"
	}
	return cmp.Or(name, "worker")
}

// nameAll names every brief. Names from keys and files are reserved first, because
// only a name made from the goal's words may get a number added.
func (p *preflight) nameAll() {
	unnamed := slices.DeleteFunc(slices.Clone(p.wave), func(e *entry) bool { return e.Name != "" })
	p.nameFromFiles(unnamed, 0)
	for _, e := range unnamed {
		e.Name = cmp.Or(p.earlierName(e.draft), e.Name)
	}
	for _, e := range p.wave {
		e.Name = cmp.Or(p.Pane, e.Name)
		if e.Name != "" {
			p.reserveName(e)
		}
	}
	tries := map[string]int{}
	for _, e := range p.wave {
		if e.Name != "" {
			continue
		}
		stem := nameFromWords(&e.Brief)
		for e.Name == "" || !p.isFree(e.Name) || (e.Review && !p.isFree(worker.ReviewName(e.Name))) {
			tries[stem]++
			if tries[stem] == 1 {
				e.Name = stem
			} else {
				e.Name = stem + "-" + strconv.Itoa(tries[stem])
			}
		}
		p.reserveName(e)
	}
}

func (p *preflight) isFree(name string) bool {
	w := p.existing[name]
	isGroup := p.groupsInWave[name]
	if rivals := p.groups[name]; len(rivals) > 0 && !isGroup {
		isGroup = !p.existing[rivals[0]].Adopt
	}
	return p.byName[name] == nil && (w == nil || w.Adopt) && !isGroup
}

// reserveName refuses a name that is taken, unless the brief adopts the worker that has it.
func (p *preflight) reserveName(e *entry) {
	if len(e.BestOf) > 0 {
		p.reserveRivals(e)
		return
	}
	at := e.at("name")
	if e.Subject != "" {
		at = e.at("review")
	}
	if other := p.byName[e.Name]; other != nil {
		p.refuse(at, "the name %q is also that of %s", e.Name, other.draft.start())
		return
	}
	if slices.ContainsFunc(p.groups[e.Name], func(rival string) bool { return !p.isPruned(rival) }) {
		p.refuse(at, "the name %q is that of a best-of group; choose another", e.Name)
	}
	p.byName[e.Name] = e
	worker := p.existing[e.Name]
	if e.Name == p.Pane || worker == nil || worker.Pruned {
		return
	}
	reviewsExistingWorker := e.Subject != "" && (e.Subject == p.Pane || p.byName[e.Subject].Adopted)
	if worker.Adopt || reviewsExistingWorker {
		e.Adopted = true
		return
	}
	p.refuse(at, "the name %q is in use by worker %d; "+
		"choose another, resume that one, or remove it with prune --discard --apply", e.Name, worker.Number)
}

func (p *preflight) isPruned(name string) bool {
	return p.byName[name] == nil && p.existing[name] != nil && p.existing[name].Pruned
}
