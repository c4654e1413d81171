package agents

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
)

// Gemini cuts a file that it attaches at this many lines, and each line at this many characters.
const (
	geminiMaxLines      = 2000
	geminiMaxLineLength = 2000
)

// geminiTyped protects a message that has an "@" in it. Gemini takes "@word" for a file, searches for one of a
// like name, and rewrites the message if it finds any. An escaped "@" reaches the model with its backslash.
// Only the text of an attached file arrives unchanged, so the message is attached.
func geminiTyped(s Search, message string) string {
	if !strings.Contains(message, "@") {
		return message
	}
	paths, ok := saveGeminiMessage(s, message)
	if !ok {
		return "Note from wavedeck: below, one backslash was added before each at sign. " +
			"Read the text without them.\n\n" + strings.ReplaceAll(message, "@", `\@`)
	}
	needsEscape := regexp.MustCompile(`[^\w\pL/.-]`)
	var typed strings.Builder
	typed.WriteString("wavedeck has attached its message to you:\n")
	for _, path := range paths {
		typed.WriteString(" @" + needsEscape.ReplaceAllString(path, `\$0`) + "\n")
	}
	typed.WriteString("Follow the attached text as if it were typed here. If you do not see it, read it from there.")
	return typed.String()
}

// saveGeminiMessage writes the message to files that Gemini attaches whole, and reports whether it could.
// They go in Gemini's temporary folder for the worktree. It asks a person before it reads from any other place
// outside the worktree, and it skips the files that git ignores.
func saveGeminiMessage(s Search, message string) (paths []string, ok bool) {
	temp := geminiTempDir(s)
	lines := strings.Split(message, "\n")
	tooLong := func(line string) bool { return len(line) > geminiMaxLineLength }
	if temp == "" || slices.ContainsFunc(lines, tooLong) {
		return nil, false
	}
	dir, err := os.MkdirTemp(temp, "wavedeck-")
	if err != nil {
		return nil, false
	}
	for part := range slices.Chunk(lines, geminiMaxLines) {
		path := filepath.Join(dir, fmt.Sprintf("part-%03d.md", len(paths)+1))
		if err := renameio.WriteFile(path, []byte(strings.Join(part, "\n")), 0o600); err != nil {
			return nil, false
		}
		paths = append(paths, path)
	}
	return paths, true
}

// geminiTempDir returns the folder that Gemini made for the worktree at start-up, or "".
func geminiTempDir(s Search) string {
	for _, marker := range s.files("GEMINI_CLI_HOME", "", ".gemini/tmp/*/.project_root") {
		if root, err := os.ReadFile(marker); err == nil && sameDir(strings.TrimSpace(string(root)), s.Worktree) {
			return filepath.Dir(marker)
		}
	}
	return ""
}
