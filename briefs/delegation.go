package briefs

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// checkDelegation looks for a brief that does not hand over what its author thinks, or hands over more than they have.
func (p *preflight) checkDelegation(e *entry) {
	p.checkCheapIsCheaper(e)
	p.checkPlaceholders(e)
	p.checkSameGoal(e)
	own := p.Caller.Limits
	capLimit(p, e, "attempts", &e.Attempts, own.Attempts, text.Count(own.Attempts, "attempt"))
	capLimit(p, e, "deadline", &e.Deadline, own.Deadline, "deadline of "+text.Duration(own.Deadline))
	if !e.Plain() {
		capLimit(p, e, "max-tokens", &e.MaxTokens, own.MaxTokens, fmt.Sprint(own.MaxTokens, " tokens"))
	}
	if e.AutoPush && p.Caller.Name != "" && !own.AutoPush {
		p.reportExcess(e.at("auto-push"), "brief allows, which has no auto-push")
	}
}

func (p *preflight) checkModeWithinCallers(e *entry) {
	mode := p.Caller.PermissionMode
	if mode != "" && e.values["permission-mode"].level > fromDefaults && settings.ModeRank(e.PermissionMode) > settings.ModeRank(mode) {
		p.reportExcess(e.at("permission-mode"), "permission mode "+mode)
	}
}

// capLimit compares a limit with the caller's own. Under strict, one that the brief does not state is lowered to that.
func capLimit[T ~int | ~int64](p *preflight, e *entry, key string, limit *T, own T, inWords string) {
	switch isStated := e.values[key].level > fromDefaults; {
	case !raises(own, *limit):
	case isStated:
		p.reportExcess(e.at(key), inWords)
	case p.Settings.Strict:
		*limit = own
	default:
		p.reportExcess(Position{}, inWords+", as the brief states no "+key)
	}
}

func (p *preflight) reportExcess(at Position, own string) {
	if p.Settings.Strict {
		p.refuse(at, "under strict, %q cannot give a worker more than its own %s", p.Caller.Name, own)
	} else {
		p.warn(at, "%q gives a worker more than its own %s", p.Caller.Name, own)
	}
}

func (p *preflight) checkCheapIsCheaper(e *entry) {
	_, isMapped := p.Settings.Weights[worker.WeightCheapOK]
	choosesItself := slices.ContainsFunc([]string{"agent", "model", "command"}, func(key string) bool {
		return e.values[key].level > fromDefaults
	})
	if e.Weight == worker.WeightCheapOK && !isMapped && !choosesItself {
		p.warn(Position{}, "the weight cheap-ok is no cheaper here: it gets the default agent and model "+
			"until the settings have [weights.cheap-ok]")
	}
}

func (p *preflight) checkPlaceholders(e *entry) {
	written := strings.Join(slices.Concat([]string{e.Goal}, e.Check, e.Owns), "\n")
	if e.draft.issue != nil || !strings.Contains(written, "{{") {
		return
	}
	// ${{ X }} is GitHub's syntax for workflows.
	if match := regexp.MustCompile(`(?:^|[^$])(\{\{ ?[A-Z][A-Z0-9_ -]*\}\})`).FindStringSubmatch(written); match != nil {
		p.warn(e.draft.start(), "%s looks like a placeholder that was not filled in", text.QuoteShort(match[1]))
	}
}

// checkSameGoal warns of a task that is being done twice, as when it was started again under a new name.
func (p *preflight) checkSameGoal(e *entry) {
	if p.goalOwners == nil {
		p.goalOwners = map[string]string{}
		for _, worker := range p.Workers {
			if worker.IsOpen && !worker.Above {
				p.goalOwners[goalKey(worker.Digest, worker.Command)] = worker.Name
			}
		}
	}
	key := goalKey(worker.DigestOf(e.Goal), e.Command)
	other, isTaken := p.goalOwners[key]
	switch isRival := e.Group != "" && strings.HasPrefix(other, e.Group+"-"); {
	case e.Goal == "" || isRival || other == e.Name:
	case isTaken:
		p.warn(e.draft.start(), "%q has the same goal as %q, which is still open", e.Name, other)
	default:
		p.goalOwners[key] = e.Name
	}
}

func goalKey(digest string, command []string) string { return digest + strings.Join(command, "\x00") }

// reasonedKey is a switch whose value may go on to say why, as in "no, it changes only the manual".
func reasonedKey(name, help string, field func(*Brief) (on *bool, reason *string)) Key {
	key := valueKey(name, help, func(s string) (string, error) { return s, nil }, func(*Brief) *string { return new(string) })
	checkShape := key.set
	key.Type, key.set = Switch, func(b *Brief, v value) (err error) {
		if err := checkShape(b, v); err != nil {
			return err
		}
		on, reason := field(b)
		*on, *reason, err = parseReasoned(strings.TrimSpace(v.items[0]))
		return err
	}
	return key
}

// parseReasoned takes a reason with no yes or no before it for a yes, unless its first word denies.
func parseReasoned(s string) (on bool, reason string, err error) {
	const separators = " \t\n,;:.-–—("
	end := strings.IndexAny(s, separators)
	if end <= 0 {
		on, err = text.Bool(s)
		return on, "", err
	}
	if on, err = text.Bool(s[:end]); err == nil {
		return on, text.Clip(strings.Trim(s[end:], separators+")"), 200), nil
	}
	denies := slices.Contains([]string{"not", "none", "never", "skip", "skipped", "without", "n/a"}, strings.ToLower(s[:end]))
	return !denies, text.Clip(s, 200), nil
}
