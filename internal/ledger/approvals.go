package ledger

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
)

// approvalFiles returns the two empty files that together approve a text of the project's settings. The one in the
// state home is out of an agent's reach. The one in the git folder goes with the clone, so that another clone at the
// same path inherits nothing.
func (l *Ledger) approvalFiles(text string) []string {
	name := fmt.Sprintf("%x", sha256.Sum256([]byte(text)))
	gitDir := cmp.Or(l.gitDir, l.readPath(gitDirFile), l.Dir())
	return []string{l.path("approved", name), filepath.Join(gitDir, "wavedeck-approved", name)}
}

// IsApproved reports whether Approve has had the text in this repository.
func (l *Ledger) IsApproved(text string) bool {
	files := l.approvalFiles(text)
	return exists(files[0]) && exists(files[1])
}

// Approve records that the user wrote or has approved these texts of the project's settings.
func (l *Ledger) Approve(texts []string) error {
	if len(texts) == 0 {
		return nil
	}
	if err := l.Init(); err != nil {
		return err
	}
	for _, text := range texts {
		for _, path := range l.approvalFiles(text) {
			if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
				return err
			}
			if err := os.WriteFile(path, nil, 0o666); err != nil {
				return err
			}
		}
	}
	return nil
}

// Exists reports whether wavedeck has stored anything for the repository.
func (l *Ledger) Exists() bool { return exists(l.path("format")) }
