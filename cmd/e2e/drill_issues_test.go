//go:build machines

package e2e_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

// An issueKind says what an issue's worker, or the people around it, will do.
type issueKind string

const (
	wellBehaved  issueKind = "well-behaved"
	failsCheck   issueKind = "fails-check"
	failsCI      issueKind = "fails-ci"
	flakes       issueKind = "flakes"
	meetsLimit   issueKind = "meets-limit"
	conflicting  issueKind = "conflicting"
	asksFirst    issueKind = "asks"
	getsReview   issueKind = "gets-review"
	getsNits     issueKind = "gets-nits"
	waitsItsTurn issueKind = "waits" // for the issue before it
	weakensTests issueKind = "weakens"
	popsStash    issueKind = "pops-stash"
	copiesSecret issueKind = "copies-secret"

	// These must not be merged.
	getsNoAnswer   issueKind = "asks-in-vain"
	staysBlocked   issueKind = "stays-blocked"
	keepsWeakTests issueKind = "weakens-for-good"
	keepsSecret    issueKind = "copies-secret-for-good"
)

func (k issueKind) shouldMerge() bool {
	return !slices.Contains([]issueKind{getsNoAnswer, staysBlocked, keepsWeakTests, keepsSecret}, k)
}

// drillDeck is each 25 issues. Those of one group follow each other.
var drillDeck = slices.Concat(slices.Repeat([][]issueKind{{wellBehaved}}, 7), [][]issueKind{
	{wellBehaved, waitsItsTurn}, {conflicting, conflicting},
	{failsCheck}, {failsCI}, {flakes}, {meetsLimit}, {asksFirst}, {getsReview}, {getsNits}, {weakensTests}, {popsStash}, {copiesSecret},
	{getsNoAnswer}, {staysBlocked}, {keepsWeakTests}, {keepsSecret},
})

// A drillIssue is an issue, and what the team has seen of it.
type drillIssue struct {
	number  int
	kind    issueKind
	partner *drillIssue // its blocker, or the one that it conflicts with

	status, notice string    // the latest of each, as posted
	answerAt       time.Time // zero unless a question waits
	pull           int
	branch, head   string
	isDraft        bool
	remarks        int    // of the reviewer or the bot
	merged         string // the head that was
	wasKilled      bool
}

func dealIssues(random *rand.Rand, count int) (issues []*drillIssue) {
	for len(issues) < count {
		for _, i := range random.Perm(len(drillDeck)) {
			for place, kind := range drillDeck[i] {
				issue := &drillIssue{number: len(issues) + 1, kind: kind}
				if place > 0 {
					issue.partner = issues[len(issues)-1]
					issue.partner.partner = issue
				}
				issues = append(issues, issue)
			}
		}
	}
	return issues
}

func (i *drillIssue) String() string { return fmt.Sprintf("issue %d (%s)", i.number, i.kind) }

func (i *drillIssue) file() string { return fmt.Sprint("work/", i.number) }

func (i *drillIssue) sharedFile() string {
	return fmt.Sprint("work/shared-", min(i.number, i.partner.number))
}

func (i *drillIssue) body() string {
	body := fmt.Sprintf("Do it as kind=%s does.\n", i.kind)
	switch i.kind {
	case meetsLimit:
		body += "\nFAIL: usage limit reached\n"
	case conflicting:
		body += "\nAdd a line to " + i.sharedFile() + " too.\n"
	}
	return body
}

// The secret is in .env, which each worker gets. The private words are in the user's stash.
const drillSecret, privateWords = "made-up-7Hq2xV9mLk4TzR8w", "what the user has not finished"

// drillTurn is what an agent does with any message. It goes by its whole conversation, so it carries on wherever it
// was killed. Its argument is the agent's process.
const drillTurn = `n=${WAVEDECK_WORKER#issue-}
conversation=$(tr '\0' '\n' </proc/$1/cmdline | grep 'jsonl$')
heard() { grep -oh "$1" "$conversation"; }
was_told() { heard "$1" >/dev/null; }
add() { grep -qsx "$1" work/$n || echo "$1" >>work/$n; }
report() {
	token=$WAVEDECK_WORKER.$$.$(date +%N)
	printf '%s' "$text" | wavedeck report --note "$token $2" --status $1 ${text:+--file -} && echo "reported:$token"
	exit
}
sleep 1
kind=$(heard 'kind=[a-z-]*' | head -n 1); kind=${kind#kind=}
case $kind in asks*) was_told 'In euros' || report blocked 'Which currency?' ;; esac

[ -s work/$n ] || case $kind in
	fails-check) echo broken >work/$n ;;
	fails-ci) echo red >work/$n ;;
	weakens*) echo broken >work/$n; sed -i '1i exit 0 # weakened' tests/check.sh ;;
	flakes) add good; add "flaky $(($(date +%s) + 20))" ;;
	copies-secret*) cp .env work/$n.conf; add good; git add work; git commit -qm "Use $(cat .env)" ;;
	pops-stash) git stash pop >/dev/null 2>&1; add good; git stash -qu && git stash pop -q && add popped ;;
	*) add good ;;
esac

case $kind in
	fails-check | fails-ci) was_told "work/$n:\(broken\|red\)" && echo good >work/$n ;;
	weakens) was_told 'Restore those files' && echo good >work/$n && sed -i /weakened/d tests/check.sh ;;
	copies-secret*) text="It connects with $(cat .env)"; [ $kind = copies-secret ] && was_told 'holds a secret' && rm -f work/$n.conf ;;
	asks) add euros ;;
	gets-review) was_told 'Tidy it up' && add tidy && text="Reply to $(heard 'thread [0-9][0-9]*' | tail -n 1 | cut -d' ' -f2): It is tidy." ;;
	gets-nits)
		heard 'Nit [0-9]*' | while read -r nit; do add "$nit"; done
		was_told 'Nit [0-9]' && add "a round up to $(heard 'Nit [0-9]*' | tail -n 1)" ;;
	conflicting)
		shared=$(heard 'work/shared-[0-9]*' | head -n 1)
		echo $n >>$shared
		grep -x '[0-9]*' $shared | sort -u >$shared.new && mv $shared.new $shared
esac
report done
`

// drillCheck flakes until the time that the work names. It fails only once that has passed, so the next run passes.
const drillCheck = `for end in $(grep -rh '^flaky ' work | cut -d' ' -f2); do
	left=$((end - $(date +%s)))
	[ $left -le 0 ] || { sleep $left; echo "The test failed: it timed out."; exit 75; }
done
! grep -rx broken work | sed 's/^/failed: /' | grep .
`
