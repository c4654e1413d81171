package briefs

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/wavedeck/wavedeck/internal/sandbox"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/worktree"
)

type sourceText struct {
	text string
	err  error
	open func() (*os.File, error) // nil unless it is a regular file that may be read
}

func (s sourceText) canOpen() bool {
	if s.open == nil {
		return false
	}
	file, err := s.open()
	return err == nil && file.Close() == nil
}

// attachmentName is the file's own name, made plain enough for a prompt and different from the earlier ones.
func attachmentName(path string, earlier []Source) string {
	plain := strings.TrimLeft(regexp.MustCompile(`[^\pL\pN._]+`).ReplaceAllString(filepath.Base(path), "-"), ".-")
	name := cmp.Or(plain, "file")
	isTaken := func(s Source) bool { return s.Attachment != nil && strings.EqualFold(s.Attachment.Name, name) }
	for n := 2; slices.ContainsFunc(earlier, isTaken); n++ {
		name = strconv.Itoa(n) + "-" + plain
	}
	return name
}

// FilesToAttach lists the evidence that is not in the brief's text.
func (b *Brief) FilesToAttach() (files []worktree.Attachment) {
	for _, s := range b.Evidence {
		if s.Attachment != nil {
			files = append(files, *s.Attachment)
		}
	}
	return files
}

// restrictions say who may name only files that are in the checkout or beside the brief.
type restrictions struct{ project, briefFile, caller bool }

func (p *preflight) readSources(e *entry) {
	restricted := p.restrictionsFor(e)
	e.Context = p.readContext(restricted)
	if restricted.briefFile {
		p.checkBriefFile(e)
	}
	bytesLeft := text.MaxMessage
	for _, group := range []struct {
		key     string
		sources []Source
	}{{"spec", e.Spec}, {"reference", e.Reference}, {"evidence", e.Evidence}} {
		v := e.values[group.key]
		folders := []string{p.Root, filepath.Dir(v.at.File)}
		if v.level == fromFlag {
			folders = []string{".", p.Root}
		}
		var bounds []string
		switch {
		case v.level == fromDefaults && restricted.project && settings.IsProjectFile(v.at.File), v.level == fromBrief && restricted.briefFile:
			bounds = folders
		case v.level != fromDefaults && restricted.caller:
			bounds = []string{p.Root}
		}
		// Past the limit the brief is refused for its size, whatever else it names.
		for i := 0; i < len(group.sources) && bytesLeft >= 0; i++ {
			s := &group.sources[i]
			at, folders, bounds := v.at, folders, bounds
			if s.folder != "" {
				at, folders, bounds = e.draft.start(), []string{s.folder}, []string{s.folder}
			}
			found := p.findSource(s.Path, folders, bounds)
			isTooLong := len(found.text) > bytesLeft/2 // the rest of the brief needs room too
			if group.key == "evidence" && (found.err != nil || isTooLong) && found.canOpen() {
				s.Attachment = &worktree.Attachment{Name: attachmentName(s.Path, group.sources[:i]), Open: found.open}
				continue
			}
			if found.err != nil {
				p.refuse(at, "%s %s: %v", group.key, text.QuoteShort(s.Path), found.err)
			}
			s.Text = found.text
			bytesLeft -= len(s.Text)
		}
	}
}

func (p *preflight) readContext(restricted restrictions) []Source {
	path := p.Settings.Context
	if path == "" {
		return nil
	}
	var bounds []string
	if file := p.Settings.ContextAt.File; restricted.project && settings.IsProjectFile(file) {
		bounds = []string{filepath.Dir(file)}
	}
	found := p.readSource(path, bounds)
	if found.err != nil {
		p.refuse(Position(p.Settings.ContextAt), "context %s: %v", text.Quote(path), found.err)
	}
	if rel, err := filepath.Rel(p.Root, path); err == nil && filepath.IsLocal(rel) {
		path = rel
	}
	return []Source{{Path: path, Text: found.text}}
}

func (p *preflight) findSource(path string, folders, bounds []string) (found sourceText) {
	if filepath.IsAbs(path) {
		return p.readSource(path, bounds)
	}
	for _, folder := range folders {
		found = p.readSource(filepath.Join(folder, path), bounds)
		if !errors.Is(found.err, fs.ErrNotExist) {
			break
		}
	}
	return found
}

// readSource reads a file once for the whole wave. If there are bounds, the file must be in one of those folders.
func (p *preflight) readSource(path string, bounds []string) sourceText {
	if bounds != nil {
		return p.readWithin(path, bounds)
	}
	s, ok := p.sources[path]
	if ok {
		return s
	}
	// Opening a pipe would wait for ever.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		s.err = errors.New("not a regular file")
	} else {
		s.text, s.err = text.ReadFile(path, text.MaxMessage, "a brief")
		s.open = func() (*os.File, error) { return os.Open(path) }
	}
	p.sources[path] = s
	return s
}

var errLeadsOut = errors.New("it leads out of the checkout and the brief's folder; " +
	"to give a sandbox such a file, name it in a flag or in your own settings")

// readWithin reads a file that a repository or an MCP client has named. It may not be one that a sandbox is kept from.
func (p *preflight) readWithin(path string, bounds []string) (s sourceText) {
	resolved, err := resolve(path)
	if err != nil {
		_, s.err = text.ReadFile(path, 0, "a brief") // for the usual words
		return s
	}
	for _, hidden := range p.Settings.Sandbox.Limits(worker.SandboxLimits{}).Hide {
		if hidden, err := resolve(hidden); err == nil && sandbox.Within(resolved, hidden) {
			return sourceText{err: errors.New("the settings hide it from the sandbox")}
		}
	}
	for _, folder := range bounds {
		folder, _ := resolve(folder)
		name, isInside := strings.CutPrefix(resolved, folder+"/")
		if folder == "" || !isInside || slices.Contains(strings.Split(name, "/"), ".git") {
			continue
		}
		s.open = func() (*os.File, error) { return sandbox.OpenFile(folder, name) } // a link may have been swapped in since
		file, err := s.open()
		if err != nil {
			return sourceText{err: err}
		}
		defer file.Close()
		s.text, s.err = text.Read(file, text.MaxMessage, "a brief")
		return s
	}
	return sourceText{err: errLeadsOut}
}

// checkBriefFile keeps another file from passing for a brief: one that a link leads to, or one that a client names.
func (p *preflight) checkBriefFile(e *entry) {
	path, _ := filepath.Abs(e.draft.File)
	root, _ := resolve(p.Root)
	bounds := []string{p.Root}
	if !sandbox.Within(path, root) && (p.Caller.Allowed == nil || hasBriefEnding(path)) {
		bounds = append(bounds, filepath.Dir(path))
	}
	if err := p.readWithin(path, bounds).err; errors.Is(err, errLeadsOut) {
		p.refuse(e.draft.start(), "this is a link out of its folder, or no brief; name the .md or .txt file itself")
	} else if err != nil {
		p.refuse(e.draft.start(), "%v", err)
	}
}

// resolve returns the absolute path that has no link in it.
func resolve(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

func hasBriefEnding(path string) bool {
	return slices.Contains([]string{".md", ".markdown", ".txt"}, strings.ToLower(filepath.Ext(path)))
}
