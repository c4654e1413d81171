package verify

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
)

// citations checks each path:line in a reader's findings against its snapshot.
func (e *verifier) citations(ctx context.Context) (stepResult, error) {
	var findings string
	if report := e.w.Report(); report != nil {
		var err error
		if findings, err = report.Text(e.w.Spec.Output); err != nil {
			return stepResult{}, err
		}
	}
	files, err := e.repo.Files(ctx, e.snapshot.Tree)
	if err != nil {
		return stepResult{}, err
	}
	var faults []string
	cited := cite(strings.ReplaceAll(findings, e.w.Worktree()+"/", ""), files)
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
			faults = append(faults, fmt.Sprintf("cites %q, but there is no such file", c.text))
		case c.first < 1 || max(c.first, c.last) > longest:
			faults = append(faults, fmt.Sprintf("cites %q, but that file has %s", c.text, text.Count(longest, "line")))
		}
	}
	if len(faults) > 0 {
		return stepResult{ledger.Fail, few(faults)}, nil
	}
	return resultf(ledger.Pass, "nothing changed; %s checked", text.Count(len(cited), "citation"))
}

type citation struct {
	text        string
	files       []string // those that it may mean
	first, last int
}

// cite finds the citations in findings. A path may leave out leading folders.
// Times, URLs and host:port are not citations.
func cite(findings string, files []string) (cited []citation) {
	bySuffix, exact, extensions := map[string][]string{}, map[string]bool{}, map[string]bool{}
	for _, file := range files {
		exact[file], extensions[path.Ext(file)] = true, true
		for rest, more := file, true; more; _, rest, more = strings.Cut(rest, "/") {
			bySuffix[rest] = append(bySuffix[rest], file)
		}
	}
	for ext := range strings.FieldsSeq(".c .cc .cpp .cs .css .go .h .html .java .js .json .jsx .kt .md .php .py .rb .rs .sh .sql .swift .toml .ts .tsx .txt .yaml .yml") {
		extensions[ext] = true
	}
	seen := map[string]bool{}
	for _, at := range regexp.MustCompile(`:(\d+)(?:[-–](\d+))?`).FindAllStringSubmatchIndex(findings, -1) {
		const longestPath = 512
		before := findings[max(0, at[0]-longestPath):at[0]]
		before = before[strings.LastIndexByte(before, '\n')+1:]
		const openers = " \t\"'`([{<*,;|=“‘"
		if strings.Contains(before[strings.LastIndexAny(before, " \t")+1:], "://") {
			continue
		}
		// A path may hold spaces and brackets, so the longest ending that is a file wins.
		name, word, start := "", before, true
		for i, r := range before {
			if start && name == "" {
				word = strings.TrimPrefix(before[i:], "./")
				if len(bySuffix[word]) > 0 {
					name = word
				}
			}
			start = strings.ContainsRune(openers, r)
		}
		if ext := path.Ext(word); name == "" && (strings.Contains(word, ":") || path.IsAbs(word) || !namesFile(word, ext != "" && extensions[ext])) {
			continue
		}
		c := citation{text: word + findings[at[0]:at[1]], files: bySuffix[name]}
		if exact[name] {
			c.files = []string{name}
		}
		c.first, _ = strconv.Atoi(findings[at[2]:at[3]])
		if at[4] >= 0 {
			c.last, _ = strconv.Atoi(findings[at[4]:at[5]])
		}
		if !seen[c.text] {
			seen[c.text], cited = true, append(cited, c)
		}
	}
	return cited
}

// namesFile tells src/gone.go and gone.go from example.com and library/node.
func namesFile(word string, hasKnownExtension bool) bool {
	return hasKnownExtension || strings.Contains(word, "/") && strings.Trim(path.Ext(word), ".0123456789") != ""
}
