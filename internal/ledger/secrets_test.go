package ledger

import (
	"testing"

	"github.com/wavedeck/wavedeck/internal/secret"
	"github.com/wavedeck/wavedeck/internal/worker"
)

func TestAKnownSecretIsMaskedInANote(t *testing.T) {
	t.Parallel()
	const value = "FAKE-0123456789-abcdefghij"
	w := file(t, newLedger(t), 1, "w")
	typeNext(t, w)
	_, err := w.LearnSecrets(secret.InEnvironment([]string{"DEPLOY_TOKEN=" + value}))
	must(t, err)
	_, err = PublishReport(w.ReportsDir(), worker.ReportFields{Status: worker.StatusDone, Note: "used " + value}, nil)
	must(t, err)
	if got := w.Load().Final().Note; got != "used ***" {
		t.Errorf("the note is %q", got)
	}
}
