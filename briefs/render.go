package briefs

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/skills"
)

// Commits are what a review compares.
type Commits struct{ Base, Snapshot string }

func (c Commits) instruction() string {
	if c.Snapshot == "" {
		return ""
	}
	return fmt.Sprintf("The snapshot to review is commit %s. See the change with:\n    git diff %s %[1]s", text.Escape(c.Snapshot), text.Escape(c.Base))
}

// Render returns the text that a worker is first given. Bin is wavedeck's absolute path, and the commits are a paired
// review's. It fails only past the limit on size, which Preflight checks.
func Render(b Brief, bin string, c Commits) (string, error) {
	bin = program(bin)
	role := cmp.Or(b.Role, ledger.RoleWorker)
	var p page
	p.add(fmt.Sprintf("You are %s, a wavedeck %s. Your reports return to %s.\n%s",
		text.Quote(b.Name), role, text.Quote(b.Notify), cmp.Or(b.RoleText, skills.Role(string(role)))))
	p.section("Goal", b.Goal)
	p.add(c.instruction())
	p.section("Sources", sourceBlocks(b))
	if len(b.Skills) > 0 {
		p.section("Skills", "You must use these skills: "+joined(b.Skills)+". If one is missing, report blocked.")
	}
	p.section("Scope", scopeLines(b)...)
	p.section("Checks", checkLines(b)...)
	p.section("Permissions and limits", limitLines(b)...)
	p.section("Your workers", verbLines(b, bin)...)
	p.section("Report", reportLines(b, bin)...)
	return p.within("a rendered brief")
}

func sourceBlocks(b Brief) string {
	var p page
	for i, sources := range [][]Source{b.Context, b.Spec, b.Reference, b.Evidence} {
		for _, s := range sources {
			p.add(text.Fence([]string{"Project facts", "Spec", "Reference", "Evidence"}[i]+" "+text.Quote(s.Path), s.Text))
		}
	}
	return p.String()
}

func scopeLines(b Brief) []string {
	var lines []string
	switch {
	case b.Kind == ledger.KindReview:
		return []string{"- Change no file (instructed)."}
	case b.Kind == ledger.KindReader:
		return []string{"- Change no file (enforced)."}
	case len(b.Owns) > 0:
		lines = append(lines, "- Change only: "+joined(b.Owns)+" (enforced). If you need more, report blocked.")
	default:
		lines = append(lines, "- Change only what the goal needs (instructed).")
	}
	if len(b.Protect) > 0 {
		lines = append(lines, "- Never change: "+joined(b.Protect)+" (enforced).")
	}
	if len(b.After) > 0 {
		lines = append(lines, "- Your worktree starts with the work of "+joined(b.After)+".")
	}
	return append(lines, "- Stay on this worktree's branch (instructed). You need not commit: the files are taken as they stand.")
}

func checkLines(b Brief) []string {
	var lines []string
	if len(b.Check) > 0 {
		lines = append(lines, "Run these before you report done. wavedeck runs them again on a clean checkout of your work, where each must exit 0 (enforced):", indented(b.Check))
	}
	if len(b.Prove) > 0 {
		lines = append(lines, "Put new tests in "+joined(b.Prove)+". Without the rest of your change they must make the checks fail (enforced).")
	}
	if b.TDD {
		lines = append(lines, "Write each test first, and see it fail before you make it pass (instructed).")
	}
	if b.Review {
		lines = append(lines, "A review must approve your work before it lands (enforced).")
	}
	return lines
}

func limitLines(b Brief) []string {
	either := func(on bool, yes, no string) string {
		if on {
			return yes
		}
		return no
	}
	lines := []string{
		either(b.MayDispatch(), "- You may dispatch workers of your own (enforced).", "- Do not dispatch workers (enforced) or start subagents (instructed)."),
		either(b.AutoPush, "- Commit and push your branch before you report done (instructed).", "- Do not push (instructed)."),
		either(b.AllowUpgrade, "- You may upgrade dependencies and tools (instructed).", "- Do not upgrade dependencies or tools (instructed)."),
	}
	if b.SessionBreak {
		lines = append(lines, "- The run breaks after you (enforced), so leave what the next one needs in your report's file (instructed).")
	}
	limits := fmt.Sprintf("- Attempts: %d. A report's file: %s.", b.Attempts, text.Size(b.Output))
	if len(b.Check) > 0 {
		limits += " A check: " + shortDuration(b.CheckTimeout) + "."
	}
	return append(lines, strings.TrimSuffix(limits, ".")+" (enforced).")
}

func shortDuration(d time.Duration) string {
	s := d.String()
	if strings.HasSuffix(s, "m0s") {
		s = strings.TrimSuffix(s, "0s")
	}
	if strings.HasSuffix(s, "h0m") {
		s = strings.TrimSuffix(s, "0m")
	}
	return s
}

func verbLines(b Brief, bin string) []string {
	if !b.MayDispatch() {
		return nil
	}
	dispatch := "dispatch --name NAME --owns 'GLOB' --check 'COMMAND' --prompt 'GOAL'"
	if b.Role == ledger.RoleAssistant {
		dispatch = "dispatch --name NAME --role controller --check 'COMMAND' --prompt 'THE WHOLE JOB'"
	}
	verbs := []string{dispatch, "gate --any --verify --timeout 100s", "ls", "show NAME", "diff NAME", "send NAME 'TEXT'", "resume NAME", "stop NAME", "inbox"}
	if b.Role == ledger.RoleController || b.Role == ledger.RoleAssistant {
		verbs = append(verbs, "accept NAME", "land NAME")
	}
	for i, verb := range verbs {
		verbs[i] = bin + " " + verb
	}
	wait := "Wait with gate, again after a timeout; never sleep and poll."
	if b.Role == ledger.RoleController || b.Role == ledger.RoleAssistant {
		wait += " Or end your turn: each return is then typed to you."
	}
	if b.Role == ledger.RoleController {
		wait += " Your workers fork from your branch, so commit what they need; their work lands on it."
	}
	return []string{indented(verbs), wait}
}

func reportLines(b Brief, bin string) []string {
	const ending = "The note is one line of at most 200 characters. After reporting, end your turn."
	const ran = "List the checks that you really ran, and no others."
	withFile := func(what string) string {
		return bin + " report --status done --note 'ONE LINE' --file - <<'EOF'\n" + what + "\nEOF"
	}
	const intro = "Nobody reads your screen. Finish by running exactly this command:"
	switch b.Kind {
	case ledger.KindReader:
		return []string{intro, withFile("FINDINGS"),
			"Cite each finding as path:line; wavedeck checks that those exist (enforced). " + ran,
			"Use --status done if you finished looking, even if you found nothing; partial if you did not finish looking, and say what is left; failed if a tool failed; blocked to ask a question.",
			ending}
	case ledger.KindReview:
		return []string{intro, withFile("FINDINGS"),
			"Use --status done only to approve the work as it stands. Use --status failed if it needs changes: your findings then go to its author, so cite each as path:line and say what would mend it. Use blocked if you cannot judge. " + ran,
			ending}
	case ledger.KindGenerator:
		return []string{intro, withFile("FILES WRITTEN AND CHECKS RUN"),
			"Work from the reference and follow its pattern. Where it does not settle something, do not guess: return with --status blocked and the question. Use partial if only some is done, and failed if it cannot be. " + ran,
			ending}
	}
	return []string{intro, "    " + bin + " report --status done --note 'ONE LINE'",
		"Use --status blocked to ask a question, partial if only some is done, and failed if it cannot be. Add --file PATH for a longer text, and --pr N for a pull request.",
		ending}
}
