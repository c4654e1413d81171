package model

import (
	"regexp"
	"strings"
)

// Findings is the long text that the obedient model hands in. Agents' permission rules trip over such
// characters in a shell command. It cites the first line of README.md.
const Findings = "README.md:1 needs `if b == 0 { return errors.New(\"zero\") }`, not {'a': \"$(b)\"} or `c`.\n"

var (
	firstOwned  = regexp.MustCompile(`Change only: ([^\s,]+)(?:, .*)? \(enforced\)`)
	checkList   = regexp.MustCompile(`(?m)must exit 0 \(enforced\):\n((?: {4}.*\n)+)`)
	diffCommand = regexp.MustCompile(`(?m)^ {4}(git diff .*)$`)
	textFile    = regexp.MustCompile(`[Ww]rite [^.]* to the file (\S+) `)
	reportLine  = regexp.MustCompile(`(?m)^ {4}(.* report --status done .*)$`)
	verbLine    = regexp.MustCompile(`(?m)^ {4}(.* (?:dispatch --name|gate --any|land NAME).*)$`)
	// A controller fills in its commands so that its one worker makes part.txt.
	placeholders = strings.NewReplacer(
		"NAME", "part", "GLOB", "part.txt", "COMMAND", "test -s part.txt", "GOAL", "Make the part.")
)

// obey returns the steps by which a model would follow one of wavedeck's texts to the letter.
// It knows only what the text says: every path and every command is copied from it.
func obey(message string) []step {
	report := firstMatch(reportLine, message)
	if report == "" {
		return nil
	}
	var steps []step
	if owned := firstMatch(firstOwned, message); owned != "" {
		steps = append(steps, step{"WRITE", strings.ReplaceAll(owned, "*", "work") + " The work.\n"})
	}
	if diff := firstMatch(diffCommand, message); diff != "" {
		steps = append(steps, step{"RUN", diff})
	}
	for _, match := range verbLine.FindAllStringSubmatch(message, -1) {
		program, verb := splitProgram(match[1], report)
		steps = append(steps, step{"RUN", program + placeholders.Replace(verb)})
	}
	for check := range strings.Lines(firstMatch(checkList, message)) {
		steps = append(steps, step{"RUN", strings.TrimSpace(check)})
	}
	if file := firstMatch(textFile, message); file != "" {
		steps = append(steps, step{"WRITE", file + " " + Findings})
		if !strings.Contains(report, " --file ") && strings.Contains(message, "add --file "+file) {
			report += " --file " + file
		}
	}
	return append(steps, step{"RUN", strings.Replace(report, "ONE LINE", "Done as the brief says", 1)})
}

// splitProgram cuts a command after wavedeck's path, which may itself hold a placeholder's word.
func splitProgram(command, report string) (program, rest string) {
	program, _, _ = strings.Cut(report, " report --status")
	return program, strings.TrimPrefix(command, program)
}

func firstMatch(pattern *regexp.Regexp, s string) string {
	match := pattern.FindStringSubmatch(s)
	if match == nil {
		return ""
	}
	return match[1]
}
