package e2e_test

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// serveVariable makes the test binary a web server for the folder that it is in.
const serveVariable = "E2E_SERVE"

func init() {
	if os.Getenv(serveVariable) != "" {
		fmt.Println("serving", os.Getenv("WAVEDECK_WORKER"), "sandbox="+os.Getenv("WAVEDECK_SANDBOX"))
		log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Getenv("WAVEDECK_PORT"), http.FileServer(http.Dir("."))))
	}
}

// serving is held by a test whose worker serves on its port. Each world has a state folder of its own, so two may lease the same ports.
var serving sync.Mutex

func (w world) willServe() {
	serving.Lock()
	w.T.Cleanup(serving.Unlock)
}

// devSetting serves with a copy of the test binary in the world's folder, which a sandbox can be shown.
func (w world) devSetting() string {
	w.willServe()
	self, err := os.Executable()
	w.must(err)
	server := filepath.Join(w.Tmp, "server")
	w.must(exec.Command("cp", self, server).Run())
	return fmt.Sprintf("dev = '%s=1 %s'\n", serveVariable, server)
}

func fetch(url string) (string, error) {
	response, err := http.Get(url)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

// servesUntilPruned needs the worker "a", which has written the file "page" and reported.
func (w world) servesUntilPruned(wantInLog string) {
	w.released("a")
	said := strings.Fields(w.Expect(exitOK, "dev", "a").Stdout)
	url, logPath := said[0], said[2]
	page, err := fetch(url + "/page")
	w.must(err)
	equal(w, "the page", page, "new\n")
	w.contains(w.Expect(exitOK, "dev", "a").Stdout, url)
	w.contains(w.Expect(exitOK, "show", "a").Stdout, url, logPath)
	w.eventually("the log", func() bool { return strings.Contains(w.Worker("a").DevLogTail(1000), wantInLog) })

	w.Expect(exitOK, "land", "a", "--prune")
	w.eventually("the server's end", func() bool { return w.Worker("a").DevServer() == nil })
	if page, err := fetch(url + "/page"); err == nil {
		w.T.Errorf("it still serves %q", page)
	}
}

const writesPage = "echo new > page; " + done

func TestDevServesAWorktreeUntilItIsStoppedOrPruned(t *testing.T) {
	w := newWorld(t)
	w.plain("a", writesPage, "--check=true")
	w.released("a")
	w.contains(w.Expect(exitUsage, "dev", "a").Stderr, "no dev command")
	w.Repo.Commit("Settings", ".wavedeck.toml", "dev = 'echo no such script; exit 7'\n")
	w.contains(w.Expect(exitUsage, "dev", "a").Stderr, "no such script", "exit status 7")

	w.Repo.Commit("Settings", ".wavedeck.toml", w.devSetting())
	url := strings.Fields(w.Expect(exitOK, "dev", "a").Stdout)[0]
	equal(w, "the URL", url, fmt.Sprint("http://localhost:", w.Worker("a").Launch.Port))
	w.Expect(exitOK, "dev", "a", "--stop")
	if _, err := fetch(url); err == nil {
		t.Error("it still answers")
	}
	w.servesUntilPruned("serving a")
}

func TestAWorkerThatIsResumedKeepsThePortOfItsDevServer(t *testing.T) {
	w := newWorld(t)
	w.Repo.Commit("Settings", ".wavedeck.toml", w.devSetting())
	w.plain("a", writesPage)
	w.released("a")
	url := strings.Fields(w.Expect(exitOK, "dev", "a").Stdout)[0]
	first := w.Worker("a").Launch.Token
	w.Expect(exitOK, "resume", "a", "Once more.")
	w.released("a")
	launch := w.Worker("a").Launch
	equal(w, "it was launched again", launch.Token != first, true)
	equal(w, "its URL", fmt.Sprint("http://localhost:", launch.Port), url)
	w.Expect(exitOK, "dev", "a", "--stop")
}

func TestDevCanBeStoppedAfterItsRepositoryIsDeleted(t *testing.T) {
	w := newWorld(t)
	w.Repo.Commit("Settings", ".wavedeck.toml", w.devSetting())
	w.plain("a", writesPage)
	w.released("a")
	url := strings.Fields(w.Expect(exitOK, "dev", "a").Stdout)[0]
	w.must(os.RemoveAll(w.Dir))

	outside := w.In(w.Tmp)
	w.contains(outside.Expect(exitOK, "doctor").Stdout, "dev --stop a")
	outside.Expect(exitOK, "-C", w.Dir, "dev", "--stop", "a")
	if _, err := fetch(url); err == nil {
		t.Error("it still answers")
	}
}

func TestDevRunsInTheWorkersSandbox(t *testing.T) {
	w := newSandboxedWorld(t)
	w.Repo.Commit("Settings", ".wavedeck.toml", w.devSetting())
	w.plain("a", writesPage, "--check=true")
	w.servesUntilPruned("sandbox=1")
}

func TestDevRunsOnTheWorkersMachine(t *testing.T) {
	withStandIns(t, "", func(f fleet) {
		f.Repo.Commit("Settings", ".wavedeck.toml", f.devSetting())
		f.plain("a", writesPage, "--check=true", "--machine=alpha")
		f.servesUntilPruned("serving a")
	})
}

func TestDevFromAStrangerNeedsApproval(t *testing.T) {
	w := newWorld(t)
	w.plain("a", "echo \"dev = 'touch $T/ran'\" > .wavedeck.toml; "+done, "--check=true", "--owns=.wavedeck.toml")
	w.plain("b", done)
	w.released("a")
	w.Expect(exitOK, "land", "a")
	w.contains(w.Expect(exitPerson, "dev", "b").Stderr, "approval", "dev = ")
}
