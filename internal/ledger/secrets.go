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

// secretsFile has the digests of the secrets that the worker may have seen. They are kept out of the record, which is
// copied to other machines. The file is only appended to, so it needs no lock.
const secretsFile = "secret-digests.jsonl"

func (d WorkerDir) knownSecrets() (known secret.Set, err error) {
	stored, err := os.ReadFile(d.Path(secretsFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for line := range bytes.Lines(stored) {
		var more secret.Set
		if json.Unmarshal(line, &more) == nil { // a kill may have cut a line short
			known = known.With(more)
		}
	}
	return known, nil
}

// LearnSecrets adds to the secrets that the worker may have seen, and returns them all.
func (d WorkerDir) LearnSecrets(now secret.Set) (secret.Set, error) {
	known, err := d.knownSecrets()
	if err != nil {
		return nil, err
	}
	all := known.With(now)
	if len(all) == len(known) {
		return all, nil
	}
	line, err := json.Marshal(all[len(known):])
	if err != nil {
		return nil, err
	}
	file, err := os.OpenFile(d.Path(secretsFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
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
	known, _ := d.knownSecrets() // a verification reports a file that cannot be read
	for i := range reports {
		reports[i].Note = string(known.Mask(reports[i].Note))
	}
}
