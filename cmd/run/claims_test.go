package run

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/gate/decide"
	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/gate/forge/github/githubtest"
	"github.com/wavedeck/wavedeck/gate/verify/verifytest"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/proc"
)

// A claimant is one run, with a ledger of its own, that claims on a shared forge.
type claimant struct {
	*claims
	x *verifytest.World
	a *app.App
}

func newClaimants(t *testing.T, n int) (*githubtest.Server, []claimant) {
	x := verifytest.New(t)
	hub, client := githubtest.NewClient(t, x.User)
	all := make([]claimant, n)
	for i := range all {
		l, err := ledger.Open(t.TempDir(), x.Repo.Common, x.User.Dir)
		x.Must(err)
		o := Options{project: &forge.Project{Forge: client, Tracker: client}, Policy: decide.Policy{Goal: decide.ToPullRequest}}
		all[i] = claimant{newClaims(o), x, &app.App{Repo: x.Repo, Ledger: l}}
	}
	return hub, all
}

func (c claimant) wins(t *testing.T, urls ...string) string {
	won, err := c.take(t.Context(), c.a, urls)
	if err != nil {
		t.Error(err)
	}
	return strings.Join(won, " ")
}

func TestOfRunsThatRaceForAClaimOneGetsIt(t *testing.T) {
	hub, runs := newClaimants(t, 4)
	won := make([]string, len(runs))
	var race sync.WaitGroup
	for i, c := range runs {
		race.Go(func() { won[i] = c.wins(t, "shared", strconv.Itoa(i)) })
	}
	race.Wait()
	if got := slices.Sorted(slices.Values(strings.Fields(strings.Join(won, " ")))); fmt.Sprint(got) != "[0 1 2 3 shared]" {
		t.Errorf("they won %q", won)
	}
	for _, c := range runs {
		c.end(t.Context(), c.a)
	}
	if left := hub.Bare.Git("for-each-ref", "refs/wavedeck"); left != "" {
		t.Errorf("the remote still has %s", left)
	}
}

func TestAClaimThatLapsesIsTakenOverAndItsLoserIsRefused(t *testing.T) {
	for name, lapse := range map[string]func(*decide.Claim){
		"it has expired":     func(c *decide.Claim) { c.Until = time.Now().Add(-time.Second) },
		"its clock is ahead": func(c *decide.Claim) { c.Until, c.Term = time.Now().Add(time.Hour), -1 },
		"its run has died":   func(c *decide.Claim) { c.Processes[0].Start++ },
	} {
		t.Run(name, func(t *testing.T) {
			if name == "its run has died" && proc.Space() == "" {
				t.Skip("this system does not say which processes can see each other")
			}
			_, runs := newClaimants(t, 2)
			first, second := runs[0], runs[1]
			if got := first.wins(t, "7") + "," + second.wins(t, "7"); got != "7," {
				t.Fatalf("they won %q", got)
			}
			lapsed := first.own
			lapse(&lapsed)
			document, err := json.Marshal([]decide.Claim{lapsed})
			first.x.Must(err)
			_, err = first.x.Repo.SwapSharedNote(t.Context(), "origin", claimsRef, first.note, "Claims\n\n"+string(document))
			first.x.Must(err)

			w := &ledger.Worker{}
			w.Spec.Source, w.Issue.Label = "7", "agent"
			if second.wins(t, "7") != "7" || second.guard(t.Context(), second.a, w) != nil {
				t.Error("it was not taken over")
			}
			if first.guard(t.Context(), first.a, w) == nil || first.wins(t, "7") != "" {
				t.Error("its loser may go on")
			}
		})
	}
}

func TestARenewalIsOnePushAndOutlastsALapseThatNobodyUsed(t *testing.T) {
	hub, runs := newClaimants(t, 1)
	c := runs[0]
	c.wins(t, "1", "2", "3")
	before := c.note.Commit
	c.own.Until = time.Now().Add(-time.Hour)
	_, err := c.renewals().take(t.Context(), c.a)
	if now := hub.Bare.Git("rev-parse", claimsRef); err != nil || now == before || c.isDue() || c.wins(t, "1", "2", "3") != "" || !c.has("2") {
		t.Errorf("the claim is %+v, %v", c.own, err)
	}
}

func TestARunThatMayNotClaimTakesWhatNoRivalHas(t *testing.T) {
	hub, runs := newClaimants(t, 2)
	runs[1].wins(t, "9")
	hub.Bare.Git("config", "receive.hideRefs", "refs/wavedeck")
	c := runs[0]
	if won := c.wins(t, "7") + "," + c.wins(t, "7", "8", "9"); won != "7,8" || !c.isOff || fmt.Sprint(c.own.URLs) != "[7 8]" {
		t.Errorf("it won %s, and has %q", won, c.own.URLs)
	}
}

func TestAClaimHoldsUnderAnotherAddressOfTheRepository(t *testing.T) {
	_, runs := newClaimants(t, 2)
	runs[0].wins(t, "https://tea.example/Shop/Web/issues/7")
	const here = "http://localhost:3000/shop/web/"
	if won := runs[1].wins(t, here+"issues/7", here+"pulls/7"); won != here+"pulls/7" {
		t.Errorf("it won %q", won)
	}
}
