package prune

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/gate/land"
	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/gate/verify/verifytest"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
)

func TestMain(m *testing.M) { os.Exit(verifytest.MainWith(m, land.DraftMessage)) }

type (
	world  = verifytest.World
	member = verifytest.Worker
)

func checked(command string) worker.Spec {
	return worker.Spec{TaskKeys: worker.TaskKeys{Check: []string{command}}}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %+v, want %+v", got, want)
	}
}

func refused(t *testing.T, err error, why string) {
	t.Helper()
	if err == nil || !strings.Contains(apperr.Text(err), why) || errors.Is(err, verify.ErrRejected) || errors.Is(err, verify.ErrInconclusive) {
		t.Fatalf("want a refusal with %q, got: %v", why, err)
	}
}

func landIt(t *testing.T, w *member) error {
	_, err := land.All(t.Context(), []*ledger.Worker{w.Load()}, land.Options{})
	return err
}
