package e2e_test

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestNothingOfAWorkersGetsTheForgesToken(t *testing.T) {
	const token = "abcdef0123456789abcdef0123456789abcdef01"
	tell := func(who string) string { return "echo " + who + ":$TEA. >> $T/told" }
	w := newWorld(t, "file", "old\n")
	w.File("config/wavedeck/config.toml", "setup = '"+tell("setup")+"'\n[forges.tea]\nkind = 'gitea'\ntoken-env = 'TEA'\n")
	w.Repo.Write(".git/hooks/pre-commit", "#!/bin/sh\n"+tell("hook")+"\n")
	w = world{w.With("XDG_CONFIG_HOME="+filepath.Join(w.Tmp, "config"), "TEA="+token)}
	w.Expect(exitOK, "dispatch", "--name=a", "--prompt=Change it", "--check="+tell("check"), "--", "sh", "-c", tell("worker")+"; echo new > file; "+done)
	w.Expect(exitOK, "gate", "a")
	w.Expect(exitOK, "land", "a")
	w.contains(w.read("told"), "setup:.", "worker:.", "check:.", "hook:.")
	equal(w, "one had the token", strings.Contains(w.read("told"), token), false)
}
