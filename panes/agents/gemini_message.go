package agents

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/ledger"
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
	// A link that a sandboxed Gemini has left must not lead the write out of its own folders.
	root, err := os.OpenRoot(cmp.Or(s.Root, temp))
	if err != nil {
		return nil, false
	}
	defer root.Close()
	dir := filepath.Join(temp, "wavedeck-"+rand.Text()[:10])
	inRoot := func(path string) string { return strings.TrimPrefix(path, root.Name()+"/") }
	if root.Mkdir(inRoot(dir), 0o700) != nil {
		return nil, false
	}
	for part := range slices.Chunk(lines, geminiMaxLines) {
		path := filepath.Join(dir, fmt.Sprintf("part-%03d.md", len(paths)+1))
		if root.WriteFile(inRoot(path), []byte(strings.Join(part, "\n")), 0o600) != nil {
			return nil, false
		}
		paths = append(paths, strings.TrimPrefix(path, s.Root))
	}
	return paths, true
}

// geminiTempDir returns the folder that Gemini made for the worktree at start-up, or "".
func geminiTempDir(s Search) string {
	for _, marker := range s.files("GEMINI_CLI_HOME", "", ".gemini/tmp/*/.project_root") {
		file, err := openAgentFile(marker)
		if err != nil {
			continue
		}
		root, _ := io.ReadAll(io.LimitReader(file, 4096))
		file.Close()
		if ledger.SameFolder(strings.TrimSpace(string(root)), s.Worktree) {
			return filepath.Dir(marker)
		}
	}
	return ""
}
