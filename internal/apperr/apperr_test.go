package apperr

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"testing"
)

func TestKindOf(t *testing.T) {
	rejected := New(Rejected, "rejected")
	fullDisk := &os.PathError{Op: "write", Path: "f", Err: syscall.ENOSPC}
	for name, c := range map[string]struct {
		err  error
		want Kind
	}{
		"no error":                       {nil, 0},
		"an error with no kind":          {errors.New("bad"), Usage},
		"a wrapped sentinel":             {Errorf("work is %w", rejected).WithHint("redo it"), Rejected},
		"a full disk":                    {fmt.Errorf("saving: %w", fullDisk), Machine},
		"a deadline":                     {fmt.Errorf("waiting: %w", context.DeadlineExceeded), Retry},
		"the lowest of a list":           {Join([]error{rejected, nil, fullDisk}), Machine},
		"a list with an unmarked member": {Join([]error{rejected, errors.New("bad")}), Usage},
	} {
		if got := KindOf(c.err); got != c.want {
			t.Errorf("%s: got kind %d, want %d", name, got, c.want)
		}
	}
}

func TestAHintOutlivesWrappingAndStaysOutOfTheMessage(t *testing.T) {
	err := fmt.Errorf("outer: %w", Errorf("inner").WithHint("try %s", "again"))
	if got := err.Error(); got != "outer: inner" {
		t.Errorf("the message is %q", got)
	}
	if got := Text(err); got != "outer: inner\nhint: try again" {
		t.Errorf("the text is %q", got)
	}
}

func TestEachErrorOfAListIsFollowedByItsOwnHint(t *testing.T) {
	err := Join([]error{Errorf("a").WithHint("fix a"), Errorf("b").WithHint("fix b")})
	if got := Text(err); got != "a\nhint: fix a\nb\nhint: fix b" {
		t.Errorf("the text is %q", got)
	}
}
