package ledger

import (
	"encoding/json"
	"os"

	"github.com/wavedeck/wavedeck/internal/worker"
)

// failureFile is apart from the record, because it must be writable while the worker's machine does not answer.
const failureFile = "failure.json"

// SaveFailure stores the worker's last failure, or removes it if f is nil. A power cut may lose it, which costs one try.
func (d WorkerDir) SaveFailure(f *worker.Failure) error {
	if f == nil {
		return os.RemoveAll(d.Path(failureFile))
	}
	data, err := json.Marshal(f)
	if err != nil {
		return err
	}
	return replaceFile(d.Path(failureFile), data)
}

func (d WorkerDir) readFailure() (f *worker.Failure) {
	data, _ := os.ReadFile(d.Path(failureFile))
	if json.Unmarshal(data, &f) != nil {
		return nil
	}
	return f
}
