package e2e_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/sandbox"
)

// withHome gives the world a home folder of its own, which is $T/home, with these files: path, content, path, content...
func (w world) withHome(files ...string) world {
	w.File("home/.gitconfig", w.read(filepath.Join(os.Getenv("HOME"), ".gitconfig")))
	for pair := range slices.Chunk(files, 2) {
		w.File("home/"+pair[0], pair[1])
	}
	return world{w.With("HOME=" + filepath.Join(w.Tmp, "home"))}
}

func TestAWorkerAndItsCheckFindNoPlantedSecret(t *testing.T) {
	const search = `{ env; cat /proc/*/environ; git config --list; grep -Rahs FOUND_ "$T" "$(git rev-parse --git-common-dir)/.."; } 2>/dev/null |
		grep -ao 'FOUND_[0-9][0-9]*' | sort -u; echo searched`
	w := newWorld(t, ".gitignore", ".env\n", "search.sh", search).withSandbox("").withHome()
	home, planted := filepath.Join(w.Tmp, "home"), 0
	plant := func(text string) string {
		planted++
		return strings.ReplaceAll(text, "%s", fmt.Sprint("FOUND_", planted))
	}
	for _, name := range []string{
		".ssh/id_ed25519", ".gnupg/private-keys-v1.d/key", ".aws/credentials", ".azure/msal_token_cache.json", ".kube/config",
		".config/gcloud/credentials.db", ".config/gh/hosts.yml", ".docker/config.json", ".netrc", ".git-credentials", ".pgpass",
		".pypirc", ".cargo/credentials.toml", ".m2/settings.xml", ".terraformrc", ".bashrc", ".zsh_history", ".npm/_logs/debug.log",
		".local/share/keyrings/login.keyring", ".mozilla/firefox/logins.json", ".claude/.credentials.json", ".codex/auth.json",
		"Downloads/keys.csv", ".local/bin/.env", "other/.env", "../neighbour/.ssh/id_rsa", "../config/wavedeck/.env",
	} {
		w.File("home/"+name, plant("%s\n"))
	}
	for name, content := range map[string]string{
		".npmrc":                     "//npm.test/:_authToken=%s\n",
		".yarnrc.yml":                "npmAuthToken: %s\n",
		".pip/pip.conf":              "[global]\nindex-url = https://me:%s@pypi.test/simple\n",
		".cargo/config.toml":         "[registries.mine]\ntoken = '%s'\n",
		"../config/go/env":           "GOPROXY=https://me:%s@go.test\n",
		"../config/uv/uv.toml":       "[[index]]\nurl = 'https://%s@pypi.test/simple'\n",
		"../config/mise/config.toml": "[env]\nDEPLOY_TOKEN = '%s'\n",
		"work.gitconfig":             "[github]\ntoken = %s\n",
	} {
		w.File("home/"+name, plant(content))
	}
	w.File("home/.gitconfig", w.read("home/.gitconfig")+"[include]\npath = work.gitconfig\n"+
		plant("[url \"https://x:%s@forge.test/\"]\ninsteadOf = https://forge.test/\n")+plant("[http]\nextraHeader = Authorization: Basic %s\n"))
	w.Repo.Write(".env", plant("KEY=%s\n"))
	w.Repo.Git("config", "remote.origin.url", plant("https://me:%s@forge.test/shop"))
	path := os.Getenv("PATH")
	for _, tools := range []string{".cargo/bin", ".docker/bin", ".local/bin", "other/bin"} { // each is beside a secret
		path += ":" + filepath.Dir(w.File("home/"+tools+"/tool", ""))
	}
	w.File("home/.npm/_cacache/entry", "")
	env := []string{"PATH=" + path}
	for _, entry := range []string{
		"AWS_SECRET_ACCESS_KEY=%s", "GH_TOKEN=%s", "NPM_TOKEN=%s", "OPENAI_API_KEY=%s", "PGPASSWORD=%s",
		"DATABASE_URL=postgres://me:%s@db.test/shop", "PIP_EXTRA_INDEX_URL=https://me:%s@pypi.test", "SLACK_WEBHOOK=https://chat.test/%s",
	} {
		env = append(env, plant(entry))
	}
	w = world{w.With(append(env, "HOME="+home)...)}
	for name, want := range map[string]int{"confined": 0, "free": planted} {
		w.plain(name, "sh search.sh; touch new; "+done, "--check=sh search.sh", fmt.Sprint("--sandbox=", want == 0))
		k := w.ended(name)
		w.Expect(exitOK, "verify", name)
		for who, output := range map[string]string{"worker": w.JSON(exitOK, "read", name, "--history").Text, "check": w.read(k.CheckLog())} {
			found := regexp.MustCompile(`FOUND_\d+`).FindAllString(output, -1)
			if w.contains(output, "searched"); len(found) != want {
				t.Errorf("the %s %s found %d secrets, want %d: %s", name, who, len(found), want, found)
			}
		}
	}
}

func TestASandboxStartsFromTheUsersCacheAndSharesNoWrite(t *testing.T) {
	for _, hasLayers := range []bool{true, false} {
		t.Run(fmt.Sprint("layers=", hasLayers), func(t *testing.T) {
			w := newWorld(t).withSandbox("").withHome(".cache/uv/entry", "user\n")
			w = world{w.With("XDG_CACHE_HOME=")}
			first := "user\n"
			if err := sandbox.TryLayers(t.Context(), w.Tmp, w.Tmp+"/home"); hasLayers && err != nil {
				t.Skip(err)
			} else if !hasLayers {
				bwrap, _ := exec.LookPath("bwrap")
				old := w.File("old/bwrap", fmt.Sprintf("#!/bin/sh\ncase \"$*\" in *--overlay*) exit 1; esac\nexec %q \"$@\"", bwrap))
				w, first = world{w.With("PATH=" + filepath.Dir(old) + ":" + os.Getenv("PATH"))}, ""
			}
			w.agent("a", "RUN: echo worker >> ~/.cache/uv/entry; touch new ~/planted; "+done, "--sandbox",
				"--check=test ! -e ~/planted && touch ~/planted && echo check >> ~/.cache/uv/entry && cat ~/.cache/uv/entry")
			k := w.idle("a")
			// This is a second sandbox beside the agent's.
			equal(w, "the worker's cache", w.Expect(exitOK, "exec", "a", "--", "sh", "-c", "cat ~/.cache/uv/entry").Stdout, first+"worker\n")
			w.Expect(exitOK, "verify", "a")
			w.contains(w.read(k.CheckLog()), "entry\n"+first+"check\n")
			w.Expect(exitOK, "verify", "a", "--check=! grep -s check ~/.cache/uv/entry")
			w.Expect(exitOK, "verify", "a", "--again")
			equal(w, "the user's cache", w.read("home/.cache/uv/entry"), "user\n")
			w.Expect(exitOK, "land", "a", "--prune")
			if _, err := os.Stat(k.SandboxPath("worker")); err == nil {
				t.Error("prune left the caches")
			}
		})
	}
}

func TestAFailureThatTheSandboxCausesNamesTheSettingThatMendsIt(t *testing.T) {
	for key, c := range map[string]struct{ check, value string }{
		"read":  {"cat $T/home/data", "$T/home/data"},
		"write": {"touch $T/home/bin/tool", "$T/home/bin/tool"},
		"env":   {"test ${API_TOKEN?}", "API_TOKEN"},
	} {
		t.Run(key, func(t *testing.T) {
			line := fmt.Sprintf("%s = [%q]", key, c.value)
			w := newWorld(t).withSandbox("").withHome("data", "", "bin/tool", "")
			w = world{w.With("API_TOKEN=x", "LC_ALL=C", "PATH="+os.Getenv("PATH")+":"+w.Tmp+"/home/bin")}
			w.Repo.Commit("A project cannot widen it", ".wavedeck.toml", "[sandbox]\n"+strings.ReplaceAll(line, "$T", w.Tmp))
			w.plain("a", "touch new; "+done, "--sandbox", "--check", c.check)
			w.ended("a")
			result := w.Run("verify", "a")
			w.contains(result.Stdout+result.Stderr, "inconclusive", strings.ReplaceAll(line, "$T", w.Tmp))
			w.withSandbox(line).Expect(exitOK, "verify", "a")
		})
	}
}

func TestASetupThatTheSandboxStopsNamesTheSetting(t *testing.T) {
	w := newWorld(t, ".wavedeck.toml", `setup = 'test ${API_TOKEN?}'`).withSandbox("")
	w.With("API_TOKEN=x").Run(plainArgs("a", done, "--sandbox")...)
	w.ended("a")
	w.contains(w.Run("show", "a").Stdout, `env = ["API_TOKEN"]`)
}

func TestWhatToolsExpectOfAHomeWorksInASandboxAndStaysThere(t *testing.T) {
	w := newWorld(t).withSandbox("").withHome(".pyenv/shims/snake", "#!/bin/sh\n", ".pyenv/versions/3/x", "")
	w = world{w.With("PATH=" + w.Tmp + "/home/.pyenv/shims:" + os.Getenv("PATH"))}
	config := w.read("home/.gitconfig")
	const use = `sh -lc snake && test ! -e ~/.pyenv/shims/new && touch ~/.pyenv/shims/new && git config --global my.name inside`
	w.plain("a", use+" && touch new && "+done, "--sandbox", "--check", use)
	w.released("a")
	w.Expect(exitOK, "verify", "a")
	equal(w, "its setting", w.Expect(exitOK, "exec", "a", "--", "git", "config", "my.name").Stdout, "inside\n")
	equal(w, "the user's settings", w.read("home/.gitconfig"), config)
	if _, err := os.Stat(w.Tmp + "/home/.pyenv/shims/new"); err == nil {
		t.Error("the sandbox wrote the user's shims")
	}
	w.File("home/.gitconfig", config+"[my]\nname = outside\n")
	equal(w, "the user's change", w.Expect(exitOK, "exec", "a", "--", "git", "config", "my.name").Stdout, "outside\n")
}

func TestAHiddenFileStaysHiddenWhenItIsReplacedOrMade(t *testing.T) {
	const hide = "\nhide = ['~/data/key', '~/data/later']"
	w := newWorld(t).withSandbox("read = ['~/data']"+hide).withHome("data/key", "SECRET", "data/sub/open", "shown\n")
	w.must(os.Symlink("sub/open", w.Tmp+"/home/data/link"))
	w.plain("a", done+"; until test -e ~/data/sub/go; do sleep 0.05; done; cat ~/data/key ~/data/later ~/data/link > seen", "--sandbox")
	w.released("a")
	w.must(os.Rename(w.File("home/new", "SECRET"), w.Tmp+"/home/data/key"))
	w.File("home/data/later", "SECRET")
	w.File("home/data/sub/go", "")
	equal(w, "it read", w.read(filepath.Join(w.ended("a").Worktree(), "seen")), "shown\n")
	w.contains(w.withSandbox("write = ['~/data']"+hide).Run("exec", "a", "--", "true").Stderr, "cannot keep")
}
