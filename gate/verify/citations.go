package verify

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/changes"
	"github.com/wavedeck/wavedeck/worktree"
)

// citations checks each path:line in a reader's note and findings against its snapshot.
func (e *verifier) citations(ctx context.Context) (stepResult, error) {
	var findings, note string
	if report := e.w.Report(); report != nil {
		note = report.Note
		var err error
		if findings, err = e.w.ReportText(*report); err != nil {
			return stepResult{}, err
		}
	}
	files, err := e.repo.Files(ctx, e.snapshot.Tree)
	if err != nil {
		return stepResult{}, err
	}
	var problems []string
	cited := cite(strings.ReplaceAll(note+"\n"+findings, e.w.WorktreeOnMachine()+"/", ""), files)
	lengths := map[string]int{}
	for _, c := range cited {
		longest := 0
		for _, file := range c.files {
			if _, known := lengths[file]; !known {
				content, _ := e.repo.Read(ctx, e.snapshot.Tree, file) // a submodule has no lines
				for range strings.Lines(content) {
					lengths[file]++
				}
			}
			longest = max(longest, lengths[file])
		}
		switch {
		case len(c.files) == 0:
			problems = append(problems, fmt.Sprintf("cites %q, but there is no such file", c.text))
		case c.first < 1 || max(c.first, c.last) > longest:
			lines := text.Count(longest, "line")
			problems = append(problems, fmt.Sprintf("cites %q, but that file has %s", c.text, lines))
		}
	}
	if len(problems) > 0 {
		return stepResult{result: worker.Fail, detail: few(problems)}, nil
	}
	if strings.TrimSpace(findings) == "" && len(cited) == 0 {
		return resultf(worker.Pass, "nothing changed; it handed in no findings")
	}
	detail := fmt.Sprintf("nothing changed; %s checked", text.Count(len(cited), "citation"))
	if outdated := e.changedOnBase(ctx, lengths); len(outdated) > 0 {
		detail += "; the base has changed since in " + text.QuoteList(outdated) + ", which it cites"
	}
	return stepResult{result: worker.Pass, detail: detail}, nil
}

// changedOnBase returns those of the cited files that the base has changed since the reader saw them.
func (e *verifier) changedOnBase(ctx context.Context, cited map[string]int) []string {
	tip, err := changes.Tip(ctx, e.repo, e.w)
	if err != nil || len(cited) == 0 {
		return nil // the merge step says what is wrong with the base
	}
	changed, _ := e.repo.Changes(ctx, e.snapshot.Tree, tip)
	seen, _ := e.repo.MergeBase(ctx, e.origin.From, tip)
	onBase, _ := e.repo.Changes(ctx, cmp.Or(seen, e.snapshot.Tree), tip)
	return slices.DeleteFunc(worktree.Paths(changed), func(path string) bool {
		_, isCited := cited[path]
		return !isCited || !slices.Contains(worktree.Paths(onBase), path)
	})
}

type citation struct {
	text        string
	files       []string // those that it may mean
	first, last int
}

// cite finds the citations in findings. A path may leave out leading folders. Times, URLs and host:port are not
// citations.
func cite(findings string, files []string) (cited []citation) {
	index := newFileIndex(files)
	seen := map[string]bool{}
	for _, at := range regexp.MustCompile(`:(\d+)(?:[-–](\d+))?`).FindAllStringSubmatchIndex(findings, -1) {
		const longestPath = 512
		before := findings[max(0, at[0]-longestPath):at[0]]
		before = before[strings.LastIndexByte(before, '\n')+1:]
		name, ok := index.pathAtEnd(before)
		if !ok {
			continue
		}
		c := citation{text: name + findings[at[0]:at[1]], files: index.bySuffix[name]}
		if slices.Contains(c.files, name) {
			c.files = []string{name}
		}
		c.first, _ = strconv.Atoi(findings[at[2]:at[3]])
		if isRange := at[4] >= 0; isRange {
			c.last, _ = strconv.Atoi(findings[at[4]:at[5]])
		}
		if !seen[c.text] {
			seen[c.text] = true
			cited = append(cited, c)
		}
	}
	return cited
}

// commonExtensions mark a word as a file's name, even if the repository has no such file.
const commonExtensions = `.c .cc .cpp .cs .css .go .h .html .java .js .json .jsx .kt .md .php .py .rb .rs .sh .sql
	.swift .toml .ts .tsx .txt .yaml .yml`

type fileIndex struct {
	bySuffix   map[string][]string // the files for each path, with any number of leading folders left out
	extensions map[string]bool
}

func newFileIndex(files []string) fileIndex {
	index := fileIndex{bySuffix: map[string][]string{}, extensions: map[string]bool{}}
	for _, file := range files {
		index.extensions[path.Ext(file)] = true
		for rest, more := file, true; more; _, rest, more = strings.Cut(rest, "/") {
			index.bySuffix[rest] = append(index.bySuffix[rest], file)
		}
	}
	for ext := range strings.FieldsSeq(commonExtensions) {
		index.extensions[ext] = true
	}
	return index
}

// pathAtEnd returns the path with which line ends. A path may hold spaces and brackets, so the longest ending that is a
// file wins. If none is, the last word counts if it looks like a file's name.
func (x fileIndex) pathAtEnd(line string) (string, bool) {
	if isURL := strings.Contains(line[strings.LastIndexAny(line, " \t")+1:], "://"); isURL {
		return "", false
	}
	const openers = " \t\"'`([{<*,;|=“‘"
	word, startsWord := line, true
	for i, r := range line {
		if startsWord {
			word = strings.TrimPrefix(line[i:], "./")
			if len(x.bySuffix[word]) > 0 {
				return word, true
			}
		}
		startsWord = strings.ContainsRune(openers, r)
	}
	return word, x.looksLikeFile(word)
}

// looksLikeFile tells src/gone.go and gone.go from example.com and library/node.
func (x fileIndex) looksLikeFile(word string) bool {
	if strings.Contains(word, ":") || path.IsAbs(word) {
		return false
	}
	ext := path.Ext(word)
	hasKnownExtension := ext != "" && x.extensions[ext]
	return hasKnownExtension || strings.Contains(word, "/") && strings.Trim(ext, ".0123456789") != ""
}
