package briefs

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// SplitGoals sorts dispatch's arguments into paths and goals.
func SplitGoals(args []string) (paths, goals []string) {
	for _, arg := range args {
		if isGoal(arg) {
			goals = append(goals, arg)
		} else {
			paths = append(paths, arg)
		}
	}
	return paths, goals
}

// orders are the verbs that a goal about one file usually starts with.
const orders = "add|create|delete|document|edit|fix|implement|refactor|remove|review|rewrite|simplify|test|update|write"

// isGoal reports whether an argument has a space, and is not like a file's name. In doubt it is a name, because a
// mistyped name must give an error, and not start an agent.
func isGoal(arg string) bool {
	words := strings.Fields(arg)
	if len(words) < 2 || exists(arg) {
		return false
	}
	if strings.Contains(strings.TrimSpace(arg), "\n") {
		return true
	}
	last := words[len(words)-1]
	if regexp.MustCompile(`^(\.{0,2}|~)/`).MatchString(arg) {
		return false
	}
	if exists(last) { // as in "Fix the typo in README.md"
		return true
	}
	isOrder := regexp.MustCompile(`(?i)^(` + orders + `) `).MatchString(withoutFiller(arg))
	if isOrder && !exists(filepath.Dir(arg)) { // as in "Write docs/new.md", with no folder "Write docs"
		return true
	}
	hasBriefEnding := regexp.MustCompile(`(?i)\.(md|markdown|txt)$`).MatchString(last)
	hasOtherEnding := regexp.MustCompile(`(\.[a-z]\w*|/)$`).MatchString(last)
	return !hasBriefEnding && (!hasOtherEnding || len(words) > 2 || isOrder)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// withoutFiller drops the polite words that a request starts with, unless it has no others.
func withoutFiller(request string) string {
	const filler = `(?i)^((hey|hi|hello|ok|okay|please|pls|kindly|just|(can|could|would|will) (you|we)|let['’]?s|help me( to)?|` +
		`(i|we)( want| need| would like|['’]d like)( you)? to)[,!:]?\s+)+`
	return regexp.MustCompile(filler).ReplaceAllString(request, "")
}
