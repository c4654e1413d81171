package e2e_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/testkit/gittest"
)

func TestMachinesWorkFromAPartialCloneWithoutItsHistory(t *testing.T) {
	for _, filter := range []string{"blob:none", "tree:0"} {
		t.Run(filter, func(t *testing.T) {
			withStandIns(t, "", func(f fleet) {
				origin := f.Repo
				origin.Git("config", "uploadpack.allowFilter", "true")
				var unneeded []string
				commitVersions := func(from, to int) {
					for version := from; version <= to; version++ {
						origin.Commit("A version", "dir/file", strconv.Itoa(version), "name-"+strconv.Itoa(version), "")
						if version != 2 && version != to {
							unneeded = append(unneeded, origin.Git("rev-parse", "HEAD:dir/file"))
						}
					}
				}
				commitVersions(1, 5)
				clone := gittest.At(t, f.Tmp+"/clone")
				origin.Git("clone", "-q", "--filter="+filter, "file://"+origin.Dir, clone.Dir)
				f.Dir = clone.Dir

				f.agentOn("a", "alpha", asks("git merge -q main && cp dir/file a"), "--check=grep 9 a")
				f.gate(exitPerson, "blocked", "a")
				// The machine has this commit already, but not its files.
				clone.Git("branch", "old", "HEAD~3")
				f.agentOn("b", "alpha", "RUN: cp dir/file b; "+done, "--base=old", "--check=grep 2 b")
				f.gate(exitOK, "released", "b", "--verify")

				commitVersions(6, 9)
				clone.Git("pull", "-q")
				f.Expect(exitOK, "send", "a", "Go on.")
				f.gate(exitOK, "released", "a")
				f.Expect(exitOK, "land", "a")
				equal(f.world, "the landed file", clone.Read("a"), "9")
				has := clone.Git("cat-file", "--batch-all-objects", "--batch-check")
				for _, blob := range unneeded {
					equal(f.world, blob+" was downloaded", strings.Contains(has, blob), false)
				}
			})
		})
	}
}
