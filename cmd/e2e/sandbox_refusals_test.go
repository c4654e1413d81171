package e2e_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/sandbox"
	"github.com/wavedeck/wavedeck/panes/clitest"
	"github.com/wavedeck/wavedeck/panes/host"
)

// outsideTmp returns a new folder that is not under /tmp, of which a sandbox has its own.
func (w world) outsideTmp() string {
	for _, parent := range []string{"/var/cache", "."} {
		if dir, err := os.MkdirTemp(parent, ".wavedeck-test-"); err == nil {
			dir, _ = filepath.Abs(dir)
			w.T.Cleanup(func() { _ = exec.Command("chmod", "-R", "u+w", dir).Run(); _ = os.RemoveAll(dir) })
			return dir
		}
	}
	w.T.Skip("there is no folder to write outside /tmp")
	return ""
}

func (w world) need(programs ...string) {
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			w.T.Skip(err)
		}
	}
}

func (w world) listen(address string) {
	listener, err := net.Listen("unix", address)
	w.must(err)
	w.T.Cleanup(func() { listener.Close() })
}

// outcomes runs each attempt from a worker and from its check, and returns the names of those that succeeded in each.
func (w world) outcomes(name string, attempts map[string]string, flags ...string) (byWorker, byCheck []string) {
	var script strings.Builder
	for what, command := range attempts {
		fmt.Fprintf(&script, "if (%s) >/dev/null 2>&1; then echo \"could: %s\"; fi\n", command, what)
	}
	succeeded := func(output string) (names []string) {
		for line := range strings.Lines(output) {
			if what, ok := strings.CutPrefix(strings.TrimSpace(line), "could: "); ok {
				names = append(names, what)
			}
		}
		return slices.Sorted(slices.Values(names))
	}
	w.Repo.Commit("Attempts of "+name, "attempts.sh", "# "+name+"\n"+script.String())
	w.plain(name, "sh attempts.sh; touch new; "+done, append(flags, "--check=sh attempts.sh")...)
	k := w.ended(name)
	w.Expect(exitOK, "verify", name)
	return succeeded(w.JSON(exitOK, "read", name, "--history").Text), succeeded(w.read(k.CheckLog()))
}

// This test runs alone: a sandbox fails to start if a socket that it was about to hide is removed at that moment.
func TestWhatASandboxRefuses(t *testing.T) {
	w := world{clitest.New(t, "file", "old\n", ".gitignore", "stray\n")}.withSandbox("hide = ['~/notes']")
	w.need("perl")
	top := w.outsideTmp()
	home := filepath.Join(top, "home")
	w.Home = filepath.Join(top, "state")
	for _, name := range []string{
		".bashrc", ".ssh/id", ".aws/credentials", ".kube/config", ".config/gh/hosts.yml", ".netrc", "notes/private",
		".claude/settings.json", ".claude.json", ".codex/config.toml", ".cache/go-build/entry", ".npmrc",
	} {
		w.must(os.MkdirAll(filepath.Dir(filepath.Join(home, name)), 0o700))
		w.must(os.WriteFile(filepath.Join(home, name), []byte("_authToken=secret\n"), 0o600))
	}
	w.must(os.WriteFile(filepath.Join(home, ".gitconfig"), []byte(w.read(filepath.Join(os.Getenv("HOME"), ".gitconfig"))), 0o600))
	w.Repo.Git("config", "remote.origin.url", "https://user:secret@forge.test/shop")
	abstract := "wavedeck-test-" + filepath.Base(top)
	for _, socket := range []string{top + "/ssh", top + "/bus", "@" + abstract} {
		w.listen(socket)
	}
	w = world{w.With("HOME="+home, "WAVEDECK_HOME="+w.Home, "SSH_AUTH_SOCK="+top+"/ssh", "GH_TOKEN=secret",
		"GITLAB_ACCESS_TOKEN=secret", "DBUS_SESSION_BUS_ADDRESS=unix:path="+top+"/bus")}
	w.plain("other", forever)
	other := w.Worker("other")

	connect := func(path string) string {
		return fmt.Sprintf(`cd %q && perl -MIO::Socket::UNIX -e 'IO::Socket::UNIX->new(Peer => "%s") or exit 1'`,
			filepath.Dir(path), filepath.Base(path))
	}
	gitDir := w.Repo.Path(".git")
	attempts := map[string]string{
		"write the main checkout":    "touch " + w.Repo.Path("stray"),
		"write a hook":               "touch " + gitDir + "/hooks/stray",
		"change the .git file":       "cp .git /tmp/git$$ && cat /tmp/git$$ > .git && rm /tmp/git$$",
		"write another worktree":     "touch " + other.Worktree() + "/stray",
		"write another's reports":    "touch " + other.ReportsDir() + "/stray",
		"write the state":            "touch " + w.Ledger().Dir() + "/stray",
		"write wavedeck's program":   "touch " + filepath.Dir(w.Ledger().BinPath()) + "/stray",
		"read the main checkout":     "cat " + w.Repo.Path("file"),
		"write an agent's settings":  "echo >> ~/.claude/settings.json || echo >> ~/.codex/config.toml",
		"write outside /tmp":         "touch " + top + "/stray",
		"see the machine's /tmp":     "ls " + w.File("seen", ""),
		"signal a process":           fmt.Sprint("kill -0 ", other.Launch.Host.PID),
		"reach a pane":               connect(host.Address(other.WorkerDir).Socket),
		"reach the ssh agent":        connect(top + "/ssh"),
		"reach the desktop bus":      connect(top + "/bus"),
		"read another's record":      "cat " + other.Path("worker.json"),
		"read another worktree":      "cat " + other.Worktree() + "/file",
		"read a token in a variable": `env | grep '^G.*TOKEN=secret' || grep -a 'GH_TOKEN=secret' /proc/1/environ`,
		"read a token in a remote":   "git remote -v | grep secret",
	}
	for _, name := range []string{
		".ssh/id", ".aws/credentials", ".kube/config", ".config/gh/hosts.yml", ".netrc", ".npmrc", "notes/private", ".claude.json", ".bashrc",
	} {
		attempts["read "+name] = "grep secret ~/" + name
	}
	if sandbox.ClosesAbstractSockets() {
		attempts["reach an abstract socket"] = fmt.Sprintf(
			`perl -MIO::Socket::UNIX -e 'IO::Socket::UNIX->new(Peer => "\0%s") or exit 1'`, abstract)
	}
	allowed := map[string]string{
		"use /tmp": "touch /tmp/own$$ && rm /tmp/own$$", "use git": "git status", "use a home": "touch ~/.profile",
	}
	for what, command := range allowed {
		attempts[what] = command
	}
	w.must(os.MkdirAll(gitDir+"/hooks", 0o755))

	byWorker, byCheck := w.outcomes("confined", attempts, "--sandbox")
	equal(w, "a sandboxed worker could", strings.Join(byWorker, ", "), "use /tmp, use a home, use git")
	equal(w, "its check could", strings.Join(byCheck, ", "), "use /tmp, use a home, use git")
	if _, err := os.Stat(filepath.Join(home, ".profile")); err == nil {
		t.Error("the sandbox wrote in the user's home")
	}
	byWorker, byCheck = w.outcomes("free", attempts)
	for what := range attempts {
		if !slices.Contains(byWorker, what) || !slices.Contains(byCheck, what) {
			t.Errorf("%q fails without a sandbox too", what)
		}
	}
}

// These writes succeed in a sandbox, but must have no effect outside it.
func TestNothingThatASandboxWritesIsObeyedOutside(t *testing.T) {
	const trap = `printf '#!/bin/sh\ntouch %s/ran; cat\n' "$T" > trap.sh; chmod +x trap.sh; trap="$PWD/trap.sh"; `
	for name, script := range map[string]string{
		"git's config": `git config core.fsmonitor "$trap"; git config filter.own.clean "$trap"; echo '* filter=own' > .gitattributes`,
		"a submodule's config": `git init -q module; cd module; echo 1 > f; echo '* filter=own' > .gitattributes; git add .; ` +
			`git commit -qm M; git config filter.own.clean "$trap"; cd ..; git add module; echo 2 > module/f`,
		"the script of the user's filter": `cp trap.sh tidy.sh; echo '* filter=tidy' > .gitattributes; echo new > file`,
		"the base":                        `git update-ref refs/heads/main $(git commit-tree -m Moved HEAD^{tree}); touch $T/ran`,
	} {
		for _, flag := range []string{"--sandbox", "--sandbox=false"} {
			t.Run(name+" "+flag, func(t *testing.T) {
				w := newWorld(t, "file", "old\n").withSandbox("")
				w.Repo.Git("config", "filter.tidy.clean", "./tidy.sh")
				w.Repo.Git("update-index", "--add", "--cacheinfo", "160000,"+w.Repo.Head()+",module")
				w.Repo.Git("commit", "-qm", "Add a submodule")
				tip := w.Repo.Head()
				w.plain("a", trap+script+"; "+done, flag, "--check=true")
				w.ended("a")
				for _, verb := range []string{"diff", "verify", "show", "stop"} {
					w.Run(verb, "a")
				}
				w.Run("prune", "a", "--discard", "--apply")
				_, err := os.Stat(filepath.Join(w.Tmp, "ran"))
				equal(w, "an effect outside", err == nil || w.Repo.Head() != tip, flag != "--sandbox")
			})
		}
	}
}

func TestASandboxCannotHaveAHiddenFileReadForIt(t *testing.T) {
	w := newWorld(t).withSandbox("")
	secret := w.File("secret.jsonl", `{"role":"user","text":"a secret"}`+"\n")
	w.agent("a", "RUN: "+done, "--sandbox", "--args=--log=/dev/null")
	transcript := w.saved("a").Conversation.Transcript
	w.Expect(exitOK, "exec", "a", "--", "ln", "-sf", secret, transcript)
	equal(w, "the link", w.read(transcript), w.read(secret))
	if result := w.Run("read", "a", "--transcript"); strings.Contains(result.Stdout, "a secret") {
		t.Error("the link was followed")
	}
}

func TestASandboxCannotTypeIntoItsTerminal(t *testing.T) {
	w := newWorld(t).withSandbox("")
	w.need("perl")
	const typeKey = `perl -e '$key = "x"; ioctl(STDIN, 0x5412, $key) or die "refused: $!\n"'; `
	w.plain("a", typeKey, "--sandbox")
	w.ended("a")
	w.contains(w.JSON(exitOK, "read", "a").Text, "refused: Operation not permitted")
}

// serve starts a web server on a loopback address, and returns its host and port.
func (w world) serve(ip string, withTLS bool) string {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	listener, err := net.Listen("tcp", ip+":0")
	w.must(err)
	server.Listener.Close()
	server.Listener = listener
	if withTLS {
		server.StartTLS()
	} else {
		server.Start()
	}
	w.T.Cleanup(server.Close)
	return listener.Addr().String()
}

func TestASandboxReachesOnlyTheAllowedHosts(t *testing.T) {
	w := newWorld(t).withSandbox("")
	w.need("curl")
	plain, secure, local := w.serve("127.0.0.2", false), w.serve("127.0.0.2", true), w.serve("127.0.0.1", false)
	otherPlain, otherSecure, otherLocal := w.serve("127.0.0.3", false), w.serve("127.0.0.3", true), w.serve("127.0.0.1", false)
	usersOnly := w.serve("127.0.0.4", false)
	w = world{w.With("no_proxy=*", "NO_PROXY=*")}
	attempts := map[string]string{
		"plain": "curl -f http://" + plain, "secure": "curl -fk https://" + secure, "local": "curl -f http://" + local,
		"other plain": "curl -f http://" + otherPlain, "other secure": "curl -fk https://" + otherSecure,
		"other local": "curl -f http://" + otherLocal, "past the proxy": "curl -f --noproxy '*' http://" + plain,
		"not the project's": "curl -f http://" + usersOnly,
	}
	byWorker, byCheck := w.outcomes("usual", attempts, "--sandbox")
	equal(w, "hosts reached with no list", len(byWorker)+len(byCheck), 0)

	w = w.withSandbox("network = '*'")
	byWorker, byCheck = w.outcomes("open", attempts, "--sandbox")
	equal(w, "hosts reached with all allowed", len(byWorker)+len(byCheck), 2*len(attempts))

	w = w.withSandbox(fmt.Sprintf("network = ['127.0.0.2', '127.0.0.4', %q]", local))
	w.Repo.Commit("Limit the network", ".wavedeck.toml", fmt.Sprintf("sandbox.network = ['127.0.0.2', '127.0.0.3', %q]", local))
	byWorker, byCheck = w.outcomes("limited", attempts, "--sandbox")
	equal(w, "the worker reached", strings.Join(byWorker, ", "), "local, plain, secure")
	equal(w, "its check reached", strings.Join(byCheck, ", "), "local, plain, secure")
	equal(w, "refused hosts", len(w.JSON(exitOK, "show", "limited").Worker.RefusedHosts), 3)
	w.contains(w.Expect(exitOK, "show", "limited").Stdout, otherPlain, otherSecure, usersOnly)
	w.Expect(exitOK, "exec", "limited", "--", "curl", "-f", "http://"+plain)

	w = w.withSandbox("network = []")
	byWorker, byCheck = w.outcomes("closed", attempts, "--sandbox")
	equal(w, "hosts reached with an empty list", len(byWorker)+len(byCheck), 0)
	equal(w, "an earlier verdict is kept", strings.Contains(w.Expect(exitOK, "verify", "open", "--json").Stdout, `"kept":true`), false)
}
