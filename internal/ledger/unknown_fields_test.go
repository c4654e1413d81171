package ledger

import (
	"os"
	"strings"
	"testing"
)

func TestAnUpdateKeepsTheFieldsOfANewerRelease(t *testing.T) {
	dir := file(t, newLedger(t), 1, "w")
	typeNext(t, dir)
	stored, err := os.ReadFile(dir.recordPath())
	must(t, err)
	newer := strings.NewReplacer(
		`{"spec":{`, `{"in_record":1,"spec":{"in_spec":2,`,
		`"rounds":[{`, `"rounds":[{"in_round":3,`,
		`"run":{`, `"run":{"in_launch":4,`,
	).Replace(string(stored))
	must(t, os.WriteFile(dir.recordPath(), []byte(newer), 0o600))

	send(t, dir)

	stored, err = os.ReadFile(dir.recordPath())
	must(t, err)
	for _, field := range []string{`"in_record":1`, `"in_spec":2`, `"in_round":3`, `"in_launch":4`, `"queue"`} {
		if strings.Count(string(stored), field) != 1 {
			t.Errorf("want %s once in %s", field, stored)
		}
	}
}
