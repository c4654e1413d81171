package worktree

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/apperr"
)

func TestAPushThatIsCutOffWasNotRefused(t *testing.T) {
	t.Parallel()
	repo, user, _ := fork(t)
	for status, want := range map[int]apperr.Kind{0: apperr.Retry, http.StatusRequestEntityTooLarge: apperr.NeedsPerson} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			switch {
			case r.Method == http.MethodGet:
				noRefs := strings.Repeat("0", 40) + " capabilities^{}\x00report-status side-band-64k\n"
				w.Header().Set("Content-Type", "application/x-git-receive-pack-advertisement")
				fmt.Fprintf(w, "001f# service=git-receive-pack\n0000%04x%s0000", len(noRefs)+4, noRefs)
			case status == 0:
				panic(http.ErrAbortHandler)
			default:
				w.WriteHeader(status)
			}
		}))
		t.Cleanup(server.Close)
		if err := repo.Push(t.Context(), server.URL+"/r.git", "work", user.Head()); apperr.KindOf(err) != want {
			t.Errorf("with the status %d: %v", status, err)
		}
	}
}
