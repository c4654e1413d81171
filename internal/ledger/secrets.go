package ledger

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/wavedeck/wavedeck/internal/secret"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// LearnSecrets adds to the secrets that the worker may have seen, and returns them all. They are kept out of the
// record, which is copied to other machines. Their file is only appended to, so it needs no lock.
func (d WorkerDir) LearnSecrets(now secret.Set) (secret.Set, error) {
	path := d.Path("secret-digests.jsonl")
	stored, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var known secret.Set
	for line := range bytes.Lines(stored) {
		var more secret.Set
		if json.Unmarshal(line, &more) == nil { // a kill may have cut a line short
			known = known.With(more)
		}
	}
	all := known.With(now)
	if len(all) == len(known) {
		return all, nil
	}
	line, err := json.Marshal(all[len(known):])
	if err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	_, err = file.Write(append([]byte{'\n'}, line...))
	return all, errors.Join(err, file.Close())
}

// maskNotes takes the known secrets out of the reports' notes, which go on to logs and to the user's on-event command.
func (d WorkerDir) maskNotes(reports []worker.Report) {
	if !slices.ContainsFunc(reports, func(r worker.Report) bool { return r.Note != "" }) {
		return
	}
	known, _ := d.LearnSecrets(nil) // a verification reports a file that cannot be read
	for i := range reports {
		reports[i].Note = string(known.Mask(reports[i].Note))
	}
}
