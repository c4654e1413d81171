package workspace

import (
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// UserCommandMark is in the environment of all that a UserCommand starts.
func UserCommandMark(w *ledger.Worker) string { return "WAVEDECK_EXEC=" + worker.DigestOf(w.Path()) }
