// Package settings reads a project's .wavedeck.toml over the user's
// config.toml. It runs nothing and writes nothing, needs neither file, and
// refuses what it does not understand with the file and line.
//
// The project's file may be a stranger's. Its commands are left out until they are approved, and it removes no guard
// of the user's. Reading takes the variables that token-env names out of this process's environment.
package settings

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"syscall"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// FileName is the project's settings file, at the top of its main checkout.
const FileName = ".wavedeck.toml"

// Settings are both files merged, key by key. The zero value is no settings.
type Settings struct {
	Defaults   []Default                // [defaults], checked by package briefs; if a key repeats, the last wins
	Agents     map[string]Agent         // [agents.NAME]
	Weights    map[worker.Weight]Weight // [weights.NAME]
	Machines   map[string]Machine       // [machines.NAME]
	Forges     map[string]Forge         // [forges."HOST"]
	Roles      map[worker.Role]string   // [roles]: texts that replace the built-in ones
	Deps       worker.Deps              // run before Setup, unless their result can be reused
	Setup      []string                 // shell commands run in each new worktree
	Teardown   []string                 // shell commands run before a worktree is removed
	Dev        string                   // a shell command that serves the project
	Context    string                   // the path of a file of project facts, ready to open
	Critical   []string                 // globs of files that may change only with a person's approval
	Strict     bool
	NoHooks    bool     // skip the user's git hooks
	NoComments bool     // post nothing on issues
	Reviewers  []string // logins whose comments count although they cannot write to the repository
	DetachKey  string   // as written, such as `ctrl+]`; empty for the default
	OnEvent    string   // a shell command
	Files      []string // the files that were read

	RoleWeights map[worker.Role]worker.Weight // the default weight that [roles.NAME] gives

	Pending []Pending // what was left out of the project's file, as it is not approved
	WasSent bool      // this is a copy of a repository, with the commands that another machine sent

	UsersCritical []string // the part of Critical that the user's file has

	Sandbox          Sandbox
	userWantsSandbox bool
	userWantsHooks   bool

	BranchPrefix *string // nil for the default, as it may be empty

	// Where these keys were set, for pre-flight's messages about them.
	DepsAt, DepsInputsAt, SetupAt, TeardownAt, ContextAt, CriticalAt, BranchPrefixAt Position
}

// A Position is a line of a settings file.
type Position struct {
	File string
	Line int
}

// A Default is one key of [defaults].
type Default struct {
	Key    string
	Values []string
	List   bool // written as a list
	File   string
	Line   int
}

// An Agent is an [agents.NAME] table.
type Agent = worker.AgentSettings

// A Weight is a [weights.NAME] table.
type Weight = worker.WeightSettings

// UserFile returns the path of the user's settings, or "" if there is no home.
func UserFile() string {
	dir := os.Getenv("XDG_CONFIG_HOME")
	if !filepath.IsAbs(dir) {
		home, err := os.UserHomeDir()
		if err != nil {
			return ""
		}
		dir = filepath.Join(home, ".config")
	}
	return filepath.Join(dir, "wavedeck", "config.toml")
}

// Of reads the user's settings, then those of the repository's main checkout.
func Of(l *ledger.Ledger) (Settings, error) { return read(l.Checkout, l.IsApproved) }

// Load is Of for the main checkout at root, with nothing approved. With an empty root it reads only the user's.
func Load(root string) (Settings, error) { return read(root, func(string) bool { return false }) }

// LoadUnapproved is Load, but includes what nobody has approved. It shows what an older release would have run.
func LoadUnapproved(root string) (Settings, error) {
	return read(root, func(string) bool { return true })
}

func read(root string, isApproved func(id string) bool) (Settings, error) {
	files, err := readFiles(root)
	if err != nil {
		return Settings{}, err
	}
	return parse(root, files, isApproved, nil)
}

// readFiles reads those of the two files that exist, the user's first.
func readFiles(root string) (files []ledger.SettingsFile, err error) {
	paths := []string{UserFile()}
	if root != "" {
		paths = append(paths, filepath.Join(root, FileName))
	}
	for _, path := range paths {
		doc, err := text.ReadFile(path, text.MaxDocument, "a settings file")
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", text.Escape(path), err)
		}
		files = append(files, ledger.SettingsFile{Path: path, Text: doc})
	}
	return files, nil
}

// parse merges the files. If oldProject is not nil, the project's commands are taken from that text.
func parse(root string, files []ledger.SettingsFile, isApproved func(id string) bool, oldProject *string) (Settings, error) {
	var s Settings
	for _, file := range files {
		all := entries(file.Text)
		if oldProject != nil && IsProjectFile(file.Path) {
			all = s.withOldCommands(file, *oldProject)
		}
		err := s.merge(file.Path, all, isApproved)
		withhold(s.tokenVariables())
		if err != nil {
			return Settings{}, err
		}
	}
	return s, s.addSent(root)
}

// maxErrors keeps a file that is not settings at all from filling the screen.
const maxErrors = 20

// Merge adds doc, the text of a settings file at path, to s, as if all of it were approved.
func (s *Settings) Merge(path, doc string) error {
	return s.merge(path, entries(doc), func(string) bool { return true })
}

// merge adds the entries of the settings file at path to s. The error has a line for each problem.
func (s *Settings) merge(path string, all iter.Seq2[entry, error], isApproved func(id string) bool) error {
	var errs []error
	lineOf := map[string]int{}
	var badHeading []string
	for e, err := range all {
		if err == nil && e.isUnder(badHeading) {
			continue // the heading's error covers its keys
		}
		if err == nil {
			err = s.set(path, e, isApproved)
		}
		if err != nil && e.isHeading {
			badHeading = e.path
		}
		if err == nil && !e.isHeading {
			if first := lineOf[e.canonicalName()]; first > 0 {
				err = fmt.Errorf("%s is already set on line %d", e.name(), first)
			}
			lineOf[e.canonicalName()] = e.line
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("%s:%d: %w", text.Escape(path), e.line, err))
		}
		if len(errs) == maxErrors {
			break
		}
	}
	if len(errs) == 0 {
		errs = append(s.checkMachines(), s.checkForges()...)
	}
	s.Files = append(s.Files, path)
	return errors.Join(errs...)
}
