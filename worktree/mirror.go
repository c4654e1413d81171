package worktree

// A mirror is the private copy of a repository that another machine keeps for its workers. Its main checkout is on no
// commit, and holds only the files that .worktreeinclude lists.

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
)

// Traits are what a mirror must share with its repository, besides commits.
type Traits struct {
	ObjectFormat string
	Name, Email  string // the user's, for the commits of workers
	Shallow      string // git's file of that name
	Exclude      string // the repository's ignore rules that are in no commit
	IsPartial    bool   // it is a partial clone
}

// Traits reads the repository's traits.
func (r *Repo) Traits(ctx context.Context) (Traits, error) {
	records, err := r.git().list(ctx,
		"config", "-z", "--type=path", "--get-regexp", `^(user\.(name|email)|extensions\.objectformat|core\.excludesfile)$`)
	if err != nil && !exited(err, 1) {
		return Traits{}, err
	}
	config := map[string]string{"extensions.objectformat": "sha1", "core.excludesfile": filepath.Join(userConfigDir(), "ignore")}
	for _, record := range records {
		key, value, _ := strings.Cut(record, "\n")
		config[key] = value
	}
	read := func(path string) string {
		content, _ := os.ReadFile(path) // each is optional
		return string(content)
	}
	return Traits{
		ObjectFormat: config["extensions.objectformat"], Name: config["user.name"], Email: config["user.email"],
		Shallow:   read(filepath.Join(r.Common, "shallow")),
		Exclude:   read(config["core.excludesfile"]) + "\n" + read(filepath.Join(r.Common, "info", "exclude")),
		IsPartial: r.isPartialClone(ctx),
	}, nil
}

// OpenMirror makes the mirror at dir if need be, and gives it the traits.
func OpenMirror(ctx context.Context, dir string, traits Traits) (*Repo, error) {
	if err := os.MkdirAll(filepath.Join(dir, ".git", "info"), 0o700); err != nil {
		return nil, err
	}
	commands := [][]string{{"init", "--quiet", "--initial-branch=wavedeck-guest", "--object-format=" + traits.ObjectFormat}}
	config := map[string]string{"user.name": traits.Name, "user.email": traits.Email, "include.path": mirrorLFSConfig}
	if traits.IsPartial { // gc fails on a history with gaps
		config[mirrorHasGaps], config["gc.auto"], config["maintenance.auto"] = "true", "0", "false"
	}
	for key, value := range config {
		if value != "" {
			commands = append(commands, []string{"config", "--replace-all", "--", key, value})
		}
	}
	if err := (git{dir: dir}).runAll(ctx, commands...); err != nil {
		return nil, err
	}
	files := map[string]string{
		".git/info/exclude": traits.Exclude, ".gitignore": "*\n", IncludeFile: "*\n!/.gitignore\n!/" + IncludeFile + "\n",
	}
	if traits.Shallow != "" {
		files[".git/shallow"] = traits.Shallow
	}
	for name, content := range files {
		if err := renameio.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			return nil, err
		}
	}
	return Open(ctx, dir)
}

// receivedGroup pins the commits that a mirror has whole. A commit that is merely there may be from a pack that was cut off.
const receivedGroup = "received"

// Received lists the commits that MarkReceived was given, newest first.
func (r *Repo) Received(ctx context.Context) ([]string, error) {
	return r.git().fields(ctx, "for-each-ref", "--sort=-committerdate", "--format=%(objectname)", pins+receivedGroup)
}

// MarkReceived records that the mirror has the commits, and all that they lead to.
func (r *Repo) MarkReceived(ctx context.Context, commits []string) error {
	return r.pinAll(ctx, receivedGroup, commits)
}

// ForgetReceived unpins all but the newest of the received commits, which spare the next transfer most of its work.
func (r *Repo) ForgetReceived(ctx context.Context) error {
	const kept = 10
	received, err := r.Received(ctx)
	if err != nil || len(received) <= kept {
		return err
	}
	var updates []string
	for _, commit := range received[kept:] {
		updates = append(updates, "delete "+pinRef(receivedGroup, commit))
	}
	return r.updateRefs(ctx, updates)
}

// SetBase moves a mirror's ref to where the repository has it. It leaves alone a branch that a worker there is on.
func (r *Repo) SetBase(ctx context.Context, ref, commit string) error {
	out, err := r.git().line(ctx, "for-each-ref", "--format=%(objectname) %(worktreepath)", ref)
	tip, checkout, _ := strings.Cut(out, " ")
	if err != nil || tip == commit || checkout != "" {
		return err
	}
	_, err = r.git().run(ctx, "update-ref", ref, commit)
	return err
}

// WriteArchive writes the included files as a tar archive. A link is written as the file that it leads to.
func (in Included) WriteArchive(to io.Writer) error {
	archive := tar.NewWriter(to)
	for _, name := range in.names {
		files, err := in.files(name)
		for _, file := range files {
			err = errors.Join(err, addToArchive(archive, filepath.Join(in.root, file), file))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", IncludeFile, err)
		}
	}
	return archive.Close()
}

func addToArchive(archive *tar.Writer, path, name string) error {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil // a dangling link, a socket or a linked folder means nothing over there
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := archive.WriteHeader(&tar.Header{Name: name, Mode: int64(info.Mode().Perm()), Size: info.Size()}); err != nil {
		return err
	}
	_, err = io.Copy(archive, file)
	return err
}

// includedDigestFile, in a mirror's git folder, has the digest of the files that it was last given.
const includedDigestFile = "wavedeck-included"

// HasIncluded reports whether a mirror's included files are those with the digest.
func (r *Repo) HasIncluded(digest string) bool {
	stored, _ := os.ReadFile(filepath.Join(r.Common, includedDigestFile))
	return string(stored) == digest
}

// ReadIncluded replaces a mirror's included files with those of an archive. Each file is whole at every moment.
func (r *Repo) ReadIncluded(ctx context.Context, from io.Reader, digest string) error {
	stale, err := r.listIncluded(ctx)
	if err != nil {
		return err
	}
	err = readArchive(from, func(header *tar.Header, content io.Reader) error {
		stale = slices.DeleteFunc(stale, func(name string) bool { return name == header.Name })
		return r.writeIncluded(header, content)
	})
	if err != nil {
		return err
	}
	for _, name := range stale {
		err = errors.Join(err, os.Remove(filepath.Join(r.Main, name)))
	}
	if err != nil {
		return err
	}
	return renameio.WriteFile(filepath.Join(r.Common, includedDigestFile), []byte(digest), 0o600)
}

func (r *Repo) writeIncluded(header *tar.Header, content io.Reader) error {
	if !filepath.IsLocal(header.Name) || header.Name == IncludeFile || header.Name == ".gitignore" {
		return nil // the mirror has its own
	}
	path := filepath.Join(r.Main, header.Name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(r.Common), renameio.WithStaticPermissions(fs.FileMode(header.Mode)))
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	if _, err := io.Copy(file, content); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

// readArchive calls take with each entry of a tar archive, up to the first error.
func readArchive(from io.Reader, take func(*tar.Header, io.Reader) error) error {
	for archive := tar.NewReader(from); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = take(header, archive)
		}
		if err != nil {
			return err
		}
	}
}
