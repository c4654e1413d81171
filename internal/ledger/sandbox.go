package ledger

import (
	"path/filepath"
	"strings"
)

// sandboxFolder, in a worker's folder, holds what its sandboxes keep outside its worktree.
const sandboxFolder = "sandbox"

// SandboxPath names a file in the folder of the worker's sandboxes.
func (d WorkerDir) SandboxPath(parts ...string) string {
	return d.Path(append([]string{sandboxFolder}, parts...)...)
}

// SandboxBriefFile is BriefFile for a sandboxed worker, which cannot see the rest of its folder.
func (d WorkerDir) SandboxBriefFile() string { return d.SandboxPath("brief", "brief.md") }

// AgentFiles holds the files that wavedeck gives a sandboxed agent, or tells it to write.
func (d WorkerDir) AgentFiles() string { return d.SandboxPath("agent", "files") }

// AgentFolders holds the folders that stand in for a sandboxed agent's own, such as ~/.claude.
func (d WorkerDir) AgentFolders() string { return d.SandboxPath("agent", "folders") }

// CutAgentFolder splits a path that is in some worker's AgentFiles or AgentFolders, after the folder that holds both.
func CutAgentFolder(path string) (folder, name string, found bool) {
	const marker = "/" + sandboxFolder + "/agent/"
	for at := 0; ; at++ {
		next := strings.Index(path[at:], marker)
		if next < 0 {
			return "", "", false
		}
		if at += next; exists(path[:at] + "/worker.json") {
			return path[:at+len(marker)], path[at+len(marker):], true
		}
	}
}

// SandboxMemo is the file that says which bwrap has worked on this machine.
func (l *Ledger) SandboxMemo() string { return filepath.Join(l.Home, "sandbox-works") }
