package tui

import (
	"os"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/clitest"
)

// verifiedCart returns a world with one worker, which has changed README and been verified.
func verifiedCart(t *testing.T, files ...string) *clitest.World {
	w := newWorld(t, files...)
	dispatchScript(w, "cart", addCoupons, "--check", "true")
	w.Expect(0, "gate", "cart", "--verify")
	return w
}

func TestAcceptingFailedWorkShowsTheWarning(t *testing.T) {
	w := newWorld(t)
	const fails = "RUN: echo x >> README; wavedeck report --status failed --note broken"
	dispatchScript(w, "cart", fails, "--check", "true")
	w.Await("cart", worker.Failed)
	w.Expect(0, "verify", "cart")
	p := dashboard(w, 120, 24)
	p.do("", "cart")
	p.do("a", "accepted cart", "reported failed, not done")
}

func TestARowShowsThatItsBaseHasMoved(t *testing.T) {
	w := verifiedCart(t)
	w.Repo.Commit("Add a price list", "prices", "mug 8\n")
	dashboard(w, 80, 24).do("", "pass, base moved")
}

func TestAnUndoneLandingIsShownAndCanBeLandedAgain(t *testing.T) {
	w := verifiedCart(t)
	w.Expect(0, "land", "cart")
	w.Repo.Git("reset", "--hard", "HEAD~")
	p := dashboard(w, 120, 24)
	p.do("", "(accepted)", "its landing was undone")
	p.do("Ly", "1 landed")
}

func TestASigningProgramGetsTheKeyboard(t *testing.T) {
	w := verifiedCart(t)
	w.Repo.Git("config", "commit.gpgSign", "true")
	w.Repo.Git("config", "gpg.program", w.File("signer", `#!/bin/sh
cat > /dev/null
printf 'Passphrase: ' > /dev/tty
read -r phrase < /dev/tty
[ "$phrase" = plums ] || exit 1
printf '\n[GNUPG:] SIG_CREATED \n' >&2
printf -- '-----BEGIN PGP SIGNATURE-----\n-----END PGP SIGNATURE-----\n'
`))
	p := dashboard(w, 120, 24)
	p.do("", "(verified)")
	p.do("Ly", "Passphrase:")
	p.do("plums\r", "landed cart")
}

func TestPruningNamesTheIgnoredFilesThatWouldBeLost(t *testing.T) {
	w := verifiedCart(t, ".gitignore", "*.db\n")
	w.Expect(0, "land", "cart")
	worktree := w.Worker("cart").Worktree()
	p := dashboard(w, 120, 24)
	p.must(os.WriteFile(worktree+"/local.db", nil, 0o600))
	p.do("", "1 landed")
	p.do("P", "Remove the worktree", "local.db", "y yes")
	p.do("y", "pruned cart", "No workers yet")
	if _, err := os.Stat(worktree); err == nil {
		t.Error("the worktree is still there")
	}
}

func TestPruningKeepsWorkThatHasNotLanded(t *testing.T) {
	w := verifiedCart(t)
	w.Expect(0, "stop", "cart")
	p := dashboard(w, 120, 24)
	p.do("", "1 stopped")
	p.do("P", "cart is kept")
}

func TestTheShellStartsInTheWorktree(t *testing.T) {
	p := dashboard(verifiedCart(t).With("SHELL=/bin/sh"), 120, 24)
	p.do("", "(verified)")
	p.do("!", "This shell is in the worktree of cart")
	p.do("cat README\r", "coupons")
	p.do("exit 1\r", "q quit")
}

func TestTheEditorOpensTheWorktree(t *testing.T) {
	w := verifiedCart(t)
	editor := w.File("editor", "#!/bin/sh\ncat \"$1/README\"; echo editing; read line\n")
	p := dashboard(w.With("EDITOR="+editor), 120, 24)
	p.do("", "(verified)")
	p.do("e", "coupons", "editing")
	p.do("\r", "q quit")
}

func TestCommentsReachTheAgentAndTheDiffShowsWhatChangedSince(t *testing.T) {
	w := verifiedCart(t)
	p := dashboard(w, 120, 30)
	p.do("", "(verified)")
	p.do("d", "+coupons")
	p.do("GcRUN: echo expiry > rules; wavedeck report --status done\r", "S send 1 comment")
	p.do("S", "u since comments")
	w.Expect(0, "gate", "cart")
	if said := w.Expect(0, "read", "cart", "--transcript").Stdout; !strings.Contains(said, "README:2") {
		t.Errorf("the agent did not get the location:\n%s", said)
	}
	p.do("u", "since your comments", "+expiry", "file 1/1")
	p.do("u", "file 2/2")
}

func TestTheDiffUsesTheUsersFilterAndCanLand(t *testing.T) {
	w := verifiedCart(t)
	w.Repo.Git("config", "interactive.diffFilter", "sed s/coupons/COUPONS/")
	p := dashboard(w, 80, 24)
	p.do("", "(verified)")
	p.do("d", "+COUPONS")
	p.do("Ly", "landed cart", "q quit")
}
