package skills

import (
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
)

//go:embed wavedeck-*/SKILL.md
var files embed.FS

// A Skill is one embedded SKILL.md.
type Skill struct{ Name, Text string }

// All returns the skills, by name.
func All() []Skill {
	var all []Skill
	folders, _ := files.ReadDir(".") // embedded files cannot fail to read
	for _, folder := range folders {
		b, _ := files.ReadFile(folder.Name() + "/SKILL.md")
		all = append(all, Skill{folder.Name(), string(b)})
	}
	return all
}

// A Status says what became of a file.
type Status string

// The statuses.
const (
	Created   Status = "created"
	Updated   Status = "updated"   // it was as an earlier wavedeck wrote it
	Unchanged Status = "unchanged" // it is up to date
	Kept      Status = "kept"      // it is the user's, and was left alone
)

// InstalledFile is what became of one file.
type InstalledFile struct {
	Path   string `json:"path"`
	Status Status `json:"status"`
}

// Install puts the skills into .claude/skills and .agents/skills under root,
// which is a checkout or the user's home.
func Install(root string) ([]InstalledFile, error) {
	var done []InstalledFile
	for _, agents := range []string{".claude", ".agents"} {
		for _, s := range All() {
			path := filepath.Join(root, agents, "skills", s.Name, "SKILL.md")
			status, err := install(path, s.Text)
			if err != nil {
				return done, err
			}
			done = append(done, InstalledFile{path, status})
		}
	}
	return done, nil
}

// IsInstalled reports whether root has any of the skills.
func IsInstalled(root string) bool {
	found, _ := fs.Glob(os.DirFS(root), ".*/skills/wavedeck-*/SKILL.md") // it fails only for a bad pattern
	return len(found) > 0
}

const stampOpening = "\n<!-- wavedeck init updates this file unless you edit it. "

// stamped appends the digest of a skill's text, which later shows whether anyone has edited it.
// The digest is in the file itself so that it survives a commit or a copy.
func stamped(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%s%s%x -->\n", text, stampOpening, sum[:8])
}

func install(path, text string) (Status, error) {
	status := Created
	switch info, err := os.Lstat(path); {
	case errors.Is(err, fs.ErrNotExist):
		// It is created below.
	case err != nil:
		return "", err
	case !info.Mode().IsRegular() || info.Size() > 1<<20:
		return Kept, nil
	default:
		b, err := os.ReadFile(path)
		if err != nil {
			return "", err
		}
		// git may have changed the line ends, which does not count as an edit.
		old := strings.ReplaceAll(string(b), "\r\n", "\n")
		if old == text || old == stamped(text) {
			return Unchanged, nil
		}
		if body, _, _ := strings.Cut(old, stampOpening); old != stamped(body) {
			return Kept, nil
		}
		status = Updated
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return "", err
	}
	return status, renameio.WriteFile(path, []byte(stamped(text)), 0o666)
}
