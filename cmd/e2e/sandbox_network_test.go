package e2e_test

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/worker"
)

func TestARefusedHostIsNamedAndSpendsNoAttempt(t *testing.T) {
	w := newWorld(t).withSandbox("")
	w.need("curl")
	host := w.serve("127.0.0.2", false)
	w = world{w.With("no_proxy=*", "NO_PROXY=*")}
	w.plain("needs", "touch a; "+done, "--sandbox", "--check=curl -sSf http://"+host)
	w.plain("fails", "touch b; "+done, "--sandbox", "--check=curl -s http://"+host+" >/dev/null; false")
	w.gate(exitOK, "released", "--all", "needs,fails")
	line := `add network = ["` + host + `"] under [sandbox]`
	for name, want := range map[string]worker.Result{"needs": worker.Inconclusive, "fails": worker.Fail} {
		w.contains(w.Run("verify", name).Stderr, line)
		equal(w, name+"'s verdict", w.Worker(name).Verdict().Result, want)
	}
	w.withSandbox(fmt.Sprintf("network = [%q]", host)).Expect(exitOK, "verify", "needs")
}

func TestServersInASandboxAreReachedByTheUserAndByTheNextCommand(t *testing.T) {
	w := newWorld(t).withSandbox("")
	w.need("curl")
	w.need("python3")
	w.willServe()
	const serve = "python3 -m http.server -b 127.0.0.1 %s >/dev/null 2>&1 & until curl -sf 127.0.0.1:%[1]s >/dev/null; do sleep .1; done"
	w.Repo.Commit("Serve", ".wavedeck.toml", fmt.Sprintf("setup = %q", "trap '' HUP; "+fmt.Sprintf(serve, "18765")))
	const fetch = "curl -sSf 127.0.0.1:18765/.wavedeck.toml"
	w.plain("a", fetch+" > page && "+fmt.Sprintf(serve, "$WAVEDECK_PORT")+" && "+done+"; "+forever, "--sandbox", "--check="+fetch+" | cmp - page")
	w.released("a")
	w.eventually("the worker's port to open", func() bool {
		response, err := http.Get(fmt.Sprintf("http://127.0.0.1:%d/page", w.Worker("a").Launch.Port))
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	w.Expect(exitOK, "exec", "a", "--", "sh", "-c", "curl -sSf 127.0.0.1:$WAVEDECK_PORT/page")
	w.Expect(exitOK, "verify", "a")
}

func TestASandboxDoesNotReachTheUsersServerOnOneOfItsPorts(t *testing.T) {
	w := newWorld(t).withSandbox("")
	w.need("curl")
	w.willServe()
	w.plain("a", forever, "--sandbox")
	address := fmt.Sprint("127.0.0.1:", w.Worker("a").Launch.Port+1)
	listener, err := net.Listen("tcp", address)
	w.must(err)
	defer listener.Close()
	go func() {
		_ = http.Serve(listener, http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) { fmt.Fprint(out, "private") }))
	}()

	ask := []string{"exec", "a", "--", "sh", "-c", "curl -s " + address + " || echo nothing"}
	equal(w, "what it reads", w.Expect(exitOK, ask...).Stdout, "nothing\n")
	allowed := w.withSandbox(fmt.Sprintf("network = [%q]", address))
	equal(w, "what it reads once that is allowed", allowed.Expect(exitOK, ask...).Stdout, "private")
}

func TestASandboxedWorkersCodeDoesNotRunThroughOnEvent(t *testing.T) {
	w := newWorld(t, ".wavedeck.toml", "on-event = 'sh notify.sh'", "notify.sh", "sh helper.sh; cat >> $T/events", "helper.sh", "true").withSandbox("")
	for name, file := range map[string]string{"script": "notify.sh", "list": ".worktreeinclude"} {
		w.plain(name, "echo true > "+file+"; "+done, "--sandbox", "--check=true")
		w.released(name)
		w.contains(w.Expect(exitRejected, "verify", name).Stderr, file, "owns does not name it")
	}
	w.plain("a", `echo 'touch $T/ran-helper' > helper.sh; `+done, "--sandbox", "--check=true")
	w.released("a")
	w.Expect(exitOK, "land", "a")
	w.plain("later", done, "--sandbox", "--kind=ops")
	w.eventually("the event", func() bool {
		events, _ := os.ReadFile(w.Tmp + "/events")
		return strings.Contains(string(events), `"later"`)
	})
	equal(w, "what ran", w.ran(), "")
}
