package agents

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestSandboxesShareOneRefreshAndGetNoRefreshToken(t *testing.T) {
	jwt := func(life time.Duration) string {
		return "e30." + base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, `{"exp":%d}`, time.Now().Add(life).Unix())) + ".c2ln"
	}
	fresh := jwt(time.Hour)
	for agent, saved := range map[string]string{
		"claude":   `{"claudeAiOauth": {"accessToken": "old", "refreshToken": "refresh-0", "expiresAt": 1000, "kept": 1}, "mcpOAuth": "refresh-other"}`,
		"codex":    `{"kept": 1, "tokens": {"access_token": "` + jwt(time.Minute) + `", "refresh_token": "refresh-0"}}`,
		"pi":       `{"anthropic": {"type": "oauth", "access": "old", "refresh": "refresh-0", "expires": 1000}, "kept": 1}`,
		"opencode": `{"openai": {"type": "oauth", "access": "old", "refresh": "refresh-0", "expires": 1000}, "kept": 1}`,
	} {
		for _, status := range []int{http.StatusOK, http.StatusBadRequest} {
			t.Setenv("HOME", t.TempDir())
			for _, name := range []string{"CLAUDE_CONFIG_DIR", "CODEX_HOME", "PI_CODING_AGENT_DIR", "XDG_DATA_HOME"} {
				t.Setenv(name, "")
			}
			var calls atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				w.WriteHeader(status)
				fmt.Fprintf(w, `{"access_token": %q, "refresh_token": "refresh-%d", "expires_in": 3600}`, fresh, calls.Add(1))
			}))
			t.Cleanup(server.Close)
			f := loginFileOf(agent)
			for key := range f.issuer {
				f.issuer[key] = issuer{url: server.URL}
			}
			if err := errors.Join(os.MkdirAll(filepath.Dir(f.path), 0o700), os.WriteFile(f.path, []byte(saved), 0o600)); err != nil {
				t.Fatal(err)
			}
			if status != http.StatusOK {
				k := &loginKeeper{loginFile: f, root: t.TempDir(), refused: map[string]bool{}}
				err := errors.Join(k.renew(t.Context()), k.renew(t.Context()))
				if users, _ := os.ReadFile(f.path); !errors.Is(err, errLoggedOut) || calls.Load() != 1 || string(users) != saved {
					t.Errorf("%s: %v, after %d calls; the user has %s", agent, err, calls.Load(), users)
				}
				continue
			}
			var workers sync.WaitGroup
			for range 4 {
				k := &loginKeeper{loginFile: f, root: t.TempDir(), refused: map[string]bool{}}
				workers.Go(func() {
					err := k.renew(t.Context())
					own, _ := os.ReadFile(filepath.Join(k.root, f.path))
					if err != nil || !strings.Contains(string(own), fresh) || strings.Contains(string(own), "refresh-") {
						t.Errorf("%s: %v; the sandbox has %s", agent, err, own)
					}
				})
			}
			workers.Wait()
			if users, _ := os.ReadFile(f.path); calls.Load() != 1 || !strings.Contains(string(users), "refresh-1") || !strings.Contains(string(users), "kept") {
				t.Errorf("%s: after %d calls, the user has %s", agent, calls.Load(), users)
			}
		}
	}
}

func TestStoppingWaitsForARefreshThatHasBegun(t *testing.T) {
	defer func(usual time.Duration) { renewEvery = usual }(renewEvery)
	renewEvery = time.Millisecond
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		cancel()
		fmt.Fprint(w, `{"access_token": "new", "refresh_token": "refresh-1"}`)
	}))
	defer server.Close()
	t.Setenv("CODEX_HOME", t.TempDir())
	t.Setenv("CODEX_REFRESH_TOKEN_URL_OVERRIDE", server.URL)
	stop := Home{Root: t.TempDir()}.KeepLogin(ctx, "codex")
	path, expired := loginFileOf("codex").path, base64.RawURLEncoding.EncodeToString([]byte(`{"exp":1}`))
	if err := os.WriteFile(path, []byte(`{"tokens": {"access_token": "e30.`+expired+`.c2ln", "refresh_token": "refresh-0"}}`), 0o600); err != nil {
		t.Fatal(err)
	}
	<-ctx.Done()
	stop()
	if users, _ := os.ReadFile(path); !strings.Contains(string(users), "refresh-1") {
		t.Errorf("the user has %s", users)
	}
}

func TestAnOldLockIsTakenOnlyIfItsHolderHasGone(t *testing.T) {
	folder, old := filepath.Join(t.TempDir(), "lock"), time.Now().Add(-time.Hour)
	if err := errors.Join(os.Mkdir(folder, 0o700), os.Chtimes(folder, old, old)); err != nil {
		t.Fatal(err)
	}
	unlock, err := lockByFolder(t.Context(), folder)
	if err = errors.Join(err, os.Chtimes(folder, old, old)); err != nil {
		t.Fatal(err)
	}
	defer unlock()
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if _, err := lockByFolder(ctx, folder); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a second taker got %v", err)
	}
}
