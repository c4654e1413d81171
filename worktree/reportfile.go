package worktree

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	// ReportFolder is the folder, in the one where a worker starts, that is never part of its change.
	ReportFolder = ".wavedeck-report"
	// ReportFile is where a worker writes a long text to hand in with its report. It is inside the
	// worktree because agents ask a person before they write anywhere else.
	ReportFile = ReportFolder + "/text.md"
)

// MakeReportFolder creates ReportFolder at path. The folder holds a .gitignore that
// ignores everything in it, so "git add -A" takes nothing from it.
func MakeReportFolder(path string) error {
	root, err := os.OpenRoot(path) // a link in the worktree must not lead the write elsewhere
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.Mkdir(ReportFolder, 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return root.WriteFile(ReportFolder+"/.gitignore", []byte("*\n"), 0o644)
}

// isUnusedReportFolder reports whether dir holds only what wavedeck put there.
func isUnusedReportFolder(dir string) bool {
	entries, _ := os.ReadDir(dir)
	return !slices.ContainsFunc(entries, func(e fs.DirEntry) bool {
		return e.Name() != ".gitignore" && e.Name() != filepath.Base(EvidenceFolder)
	})
}

// RemoveIfReportFile removes a file that has been handed in, if it is a worktree's ReportFile.
// A later report then cannot hand in the same text by accident. Any other file is left alone.
func RemoveIfReportFile(file string) error {
	path, err := filepath.Abs(file)
	if err != nil || !strings.HasSuffix(path, "/"+ReportFile) {
		return err
	}
	return os.Remove(path)
}
