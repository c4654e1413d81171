package ledger

import "testing"

func TestGetFindsAWorkerThatWasCreatedSinceItLastLooked(t *testing.T) {
	t.Parallel()
	l := newLedger(t)
	file(t, l, 10, "ten")
	if w, err := l.Get(1); err == nil {
		t.Fatalf("worker 1 is %q before it exists", w.Name)
	}
	file(t, l, 1, "one")
	for number, name := range map[int]string{1: "one", 10: "ten"} {
		w, err := l.Get(number)
		must(t, err)
		if w.Name != name {
			t.Errorf("worker %d is %q, want %q", number, w.Name, name)
		}
	}
}
