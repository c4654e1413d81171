package cli

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/cmd/api"
	"github.com/wavedeck/wavedeck/gate/decide"
	"github.com/wavedeck/wavedeck/gate/describe"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/skills"
)

// printText prints a document for people. Its caller escapes the control characters other than line ends.
func printText(out io.Writer, doc api.Document) {
	switch doc := doc.(type) {
	case *api.Status: // the error goes to stderr
	case *api.TextDoc:
		printLines(out, doc.Text)
	case *api.HandoffDoc:
		printLines(out, doc.Text)
	case *api.DiffDoc:
		fmt.Fprint(out, doc.Text)
	case *api.ReportDoc:
		if doc.Report != nil {
			fmt.Fprintln(out, "reported", doc.Report.Status)
		}
	case *api.BindDoc:
		fmt.Fprintf(out, "%s is held by %q\n", doc.Owner, doc.Holder)
	case *api.WorkersDoc:
		printTable(out, doc.Workers, false)
	case *api.LsDoc:
		if len(doc.Workers) == 0 {
			fmt.Fprintln(out, "no workers")
		}
		printTable(out, doc.Workers, doc.AllRepos)
	case *api.SummaryDoc:
		printLines(out, doc.Text)
	case *api.DevDoc:
		if doc.Dev != nil && doc.Dev.URL != nil {
			fmt.Fprintf(out, "%s\nlog: %s\n", *doc.Dev.URL, text.Escape(doc.Dev.Log))
		}
	case *api.ShowDoc:
		printShow(out, doc)
	case *api.ReadDoc:
		printRead(out, doc)
	case *api.DispatchDoc:
		printDispatch(out, doc)
	case *api.GateDoc:
		printGate(out, doc)
	case *api.SendDoc:
		printSend(out, doc)
	case *api.ResumeDoc:
		printResume(out, doc)
	case *api.PathDoc:
		printLines(out, doc.Path)
	case *api.InboxDoc:
		printInbox(out, doc)
	case *api.VerifyDoc:
		printVerify(out, doc)
	case *api.AcceptDoc:
		printAccept(out, doc)
	case *api.LandDoc:
		printLand(out, doc)
	case *api.PruneDoc:
		printPrune(out, doc)
	case *api.PlanDoc:
		printPlan(out, doc)
	case *api.InitDoc:
		printInit(out, doc)
	case *api.TrustDoc:
		printTrust(out, doc)
	case *api.DoctorDoc:
		printDoctor(out, doc)
	default:
		fmt.Fprintln(out, noTextForm)
	}
}

const noTextForm = "this answer has no text form; pass --json"

func printLines(out io.Writer, lines string) {
	if lines != "" {
		fmt.Fprintln(out, strings.TrimSuffix(lines, "\n"))
	}
}

func printNext(out io.Writer, commands ...string) {
	for _, command := range commands {
		if command != "" {
			fmt.Fprintln(out, describe.Label(command)+":", strings.TrimSuffix(command, " --json"))
		}
	}
}

func printRead(out io.Writer, doc *api.ReadDoc) {
	if doc.Transcript == nil {
		printLines(out, doc.Text)
		return
	}
	fmt.Fprintf(out, "%s\n\ntokens: %s\n", doc.Text, describe.Tokens(doc.Usage))
}

func printDispatch(out io.Writer, doc *api.DispatchDoc) {
	isDryRun := len(doc.Workers) > 0 && doc.Workers[0].Brief != nil
	switch {
	case doc.Resumed != nil:
		printSend(out, &api.SendDoc{WorkerDoc: api.WorkerDoc{Status: doc.Status, Worker: *doc.Resumed, Next: doc.Next}})
	case doc.Summary != nil:
		printLines(out, doc.Summary.Text)
		if doc.Log != "" {
			fmt.Fprintln(out, "log:", doc.Log)
		}
	case isDryRun:
		for _, w := range doc.Workers {
			fmt.Fprintf(out, "── %s ──\n%s\n\n", w.Name, *w.Brief)
		}
	default:
		printTable(out, doc.Workers, false)
		printNext(out, doc.Next)
	}
}

func printGate(out io.Writer, doc *api.GateDoc) {
	headline := string(doc.Outcome)
	if doc.Target != nil {
		headline += ": " + doc.Target.Name + describe.Reported(doc.Target.Record.Report())
	}
	fmt.Fprintln(out, headline)
	printKept(out, doc.Verdict)
	if doc.Outcome == decide.Released && doc.Verdict != nil {
		printSteps(out, doc.Verdict)
	}
	headlineHasAll := len(doc.Released) == 1 && doc.Outcome == decide.Released
	if len(doc.Released) > 0 && !headlineHasAll {
		fmt.Fprintln(out, "all that are released:", describe.Few(doc.Released))
	}
	if len(doc.Ready) > 0 {
		fmt.Fprintln(out, "ready to start:", describe.Few(doc.Ready))
	}
	printNext(out, slices.Concat(doc.Decide, doc.Next)...)
}

func printSend(out io.Writer, doc *api.SendDoc) {
	w := doc.Worker.Record
	if doc.Error != nil {
		return
	}
	defer printNext(out, doc.Next)
	if doc.OnlyCancelled {
		fmt.Fprintf(out, "%s: the queued messages are withdrawn\n", w.Name)
		return
	}
	fmt.Fprintf(out, "%s: round %d, %s", w.Name, w.RoundNumber(), w.Delivery())
	if w.Delivery() == worker.Queued && w.Launch != nil && w.Launch.Draft {
		fmt.Fprint(out, "; it waits for a person to submit or clear their line")
	}
	fmt.Fprintln(out)
	if len(w.Spec.Owns) > 0 {
		fmt.Fprintln(out, "owns:", strings.Join(w.Spec.Owns, ", "))
	}
	for _, check := range w.Spec.Check {
		fmt.Fprintln(out, "check:", check)
	}
}

func printResume(out io.Writer, doc *api.ResumeDoc) {
	if len(doc.Workers) == 1 {
		printSend(out, &api.SendDoc{WorkerDoc: api.WorkerDoc{Status: doc.Status, Worker: *doc.Worker, Next: doc.Next}})
		return
	}
	printTable(out, doc.Workers, false)
	printNext(out, doc.Next)
}

func printInbox(out io.Writer, doc *api.InboxDoc) {
	if len(doc.Events) == 0 {
		fmt.Fprintln(out, "no events")
	}
	for _, event := range doc.Events {
		line := event.Subject()
		if title := event.Title(); title != "" {
			line += " " + text.Quote(title)
		}
		if event.Worker.Ledger.Key != doc.Ledger.Key {
			line += " in " + event.Worker.Ledger.Checkout
		}
		if event.Worker.Pruned() {
			line += " (now pruned)" // another worker may have its name
		}
		line += describe.Reported(event.Report)
		if event.Reason != "" {
			line += ": " + text.Quote(event.Reason)
		}
		fmt.Fprintf(out, "%s (%s ago, id %s)\n", line, describe.Age(event.At), event.ID)
	}
}

func printPlan(out io.Writer, doc *api.PlanDoc) {
	fmt.Fprintf(out, "%s: %s\n", doc.Packet.Decision, text.Escape(doc.Packet.Objective))
	for _, assignment := range doc.Packet.Assignments {
		fmt.Fprintf(out, "  %s: %s\n", text.Escape(assignment.Member), text.Quote(assignment.Task))
	}
	for _, path := range doc.Written {
		fmt.Fprintln(out, "wrote", path)
	}
}

func printInit(out io.Writer, doc *api.InitDoc) {
	// Skills get one line for each folder and status. One that was kept is named, as someone has edited it.
	var lines []string
	for _, file := range doc.Files {
		if filepath.Base(file.Path) == "SKILL.md" && file.Status != skills.Kept {
			file.Path = filepath.Join(file.Path, "../../wavedeck-*")
		}
		if line := fmt.Sprintf("%-9s %s", file.Status, file.Path); !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	printLines(out, strings.Join(lines, "\n"))
	if doc.Next != "" && doc.Error == nil {
		fmt.Fprintln(out, "\nRead .wavedeck.toml, and see that it has a check that suits the project.")
		printNext(out, doc.Next)
	}
}

func printDoctor(out io.Writer, doc *api.DoctorDoc) {
	for _, finding := range doc.Checks {
		fmt.Fprintf(out, "%-7s  %-9s  %s\n", finding.Level, finding.Name, finding.Detail)
		if finding.Mend != "" {
			fmt.Fprintf(out, "%-20sfix: %s\n", "", finding.Mend)
		}
	}
}

func printTrust(out io.Writer, doc *api.TrustDoc) {
	if doc.Error != nil {
		return
	}
	if len(doc.Settings)+len(doc.Kept) == 0 {
		fmt.Fprintln(out, "nothing needs approval")
	}
	for _, change := range doc.Kept {
		fmt.Fprintln(out, "kept:", change)
	}
	for _, s := range doc.Settings {
		fmt.Fprintf(out, "approved %s = %s\n", s.Key, s.Value)
	}
}
