package tui

import (
	"strings"

	"github.com/charmbracelet/colorprofile"
	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"

	"github.com/wavedeck/wavedeck/gate/describe"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// A style is the parameters of an SGR sequence. Frames are built from these by hand, because Lip Gloss would measure
// every cell of every live tile again.
type style string

const (
	plain   style = ""
	bold    style = "1"
	reverse style = "7"
)

const resetStyle = "\x1b[m"

func (s style) sequence() string { return "\x1b[" + string(s) + "m" }

func (s style) render(text string) string {
	if s == plain || text == "" {
		return text
	}
	return s.sequence() + text + resetStyle
}

// renderStyled is render for text that has styles of its own. It applies s again after each reset.
func (s style) renderStyled(text string) string {
	if s == plain {
		return text
	}
	return s.render(strings.ReplaceAll(text, resetStyle, resetStyle+s.sequence()))
}

func (s style) with(other style) style { return style(joinNonEmpty(";", string(s), string(other))) }

// A theme names every colour. No information is given by colour alone.
type theme struct {
	accent, quiet, rule             style
	good, urgent, bad, busy, landed style
	selected, added, removed        style // backgrounds
	light                           bool
}

func chooseTheme(colours colorprofile.Profile, dark bool) theme {
	switch {
	case colours < colorprofile.ANSI256:
		return terminalTheme()
	case dark:
		return darkTheme()
	}
	return lightTheme()
}

// terminalTheme uses the terminal's own palette. It is for a terminal that has few colours, or that does not say
// whether it is light or dark.
func terminalTheme() theme {
	return theme{accent: "36", quiet: "2", rule: "2", good: "32", urgent: "33", bad: "31", busy: "34", landed: "35"}
}

func darkTheme() theme {
	return theme{
		accent: "38;5;80", quiet: "38;5;245", rule: "38;5;239",
		good: "38;5;114", urgent: "38;5;215", bad: "38;5;210", busy: "38;5;111", landed: "38;5;183",
		selected: "48;5;236", added: "48;2;22;52;34", removed: "48;2;66;30;34",
	}
}

func lightTheme() theme {
	return theme{
		light:  true,
		accent: "38;5;30", quiet: "38;5;242", rule: "38;5;250",
		good: "38;5;28", urgent: "38;5;130", bad: "38;5;160", busy: "38;5;26", landed: "38;5;91",
		selected: "48;5;254", added: "48;2;220;248;226", removed: "48;2;255;228;226",
	}
}

// selectionBar goes in the margin of whatever is selected.
func (t theme) selectionBar() string { return t.accent.render("▌") }

// selectedLine highlights a line, and makes it one cell wider.
func (t theme) selectedLine(line string) string {
	return t.selected.renderStyled(t.selectionBar() + line)
}

// A symbol is how a state or a result is drawn.
type symbol struct {
	glyph string
	style style
	bar   string // fills the state's part of a timeline; empty for a state that ends the bar
}

func (s symbol) draw() string { return s.style.render(s.glyph) }

// groupName is the worker's group, in the colour of its state.
func (t theme) groupName(r row) string { return t.stateSymbol(r.state).style.render(string(r.group)) }

// status is the worker's group, with its state beside it if that says more.
func (t theme) status(r row) string {
	if reason := describe.Reason(&r.Facts, r.group); reason != "" {
		return t.groupName(r) + t.quiet.render(" ("+reason+")")
	}
	return t.groupName(r)
}

func (t theme) groupSymbol(g describe.Group) symbol {
	return t.stateSymbol(map[describe.Group]worker.State{
		describe.NeedsYou: worker.Blocked, describe.Ready: worker.Verified, describe.Working: worker.Working,
		describe.Landed: worker.Landed, describe.Stopped: worker.Stopped,
	}[g])
}

func (t theme) stateSymbol(s worker.State) symbol {
	switch s {
	case worker.Waiting:
		return symbol{"○", t.quiet, "·"}
	case worker.Starting:
		return symbol{"◌", t.busy, "━"}
	case worker.Working:
		return symbol{"●", t.busy, "━"}
	case worker.Blocked, worker.Stalled:
		return symbol{"▲", t.urgent, "▒"}
	case worker.Silent, worker.Partial:
		return symbol{"△", t.urgent, "░"}
	case worker.Done:
		return symbol{"◇", t.accent, "─"}
	case worker.Checking:
		return symbol{"◈", t.accent, "─"}
	case worker.Verified, worker.Accepted:
		return symbol{"✓", t.good, "═"}
	case worker.Landed:
		return symbol{"◆", t.landed, ""}
	case worker.Failed, worker.Rejected, worker.Gone:
		return symbol{"✗", t.bad, "×"}
	case worker.Unreachable:
		return symbol{"⊘", t.urgent, "·"}
	case worker.Stopped:
		return symbol{"■", t.quiet, ""}
	}
	return symbol{"?", t.bad, "?"}
}

func (t theme) resultSymbol(r worker.Result) symbol {
	switch r {
	case worker.Pass:
		return symbol{glyph: "✓", style: t.good}
	case worker.Fail:
		return symbol{glyph: "✗", style: t.bad}
	}
	return symbol{glyph: "△", style: t.urgent}
}

const (
	lightText   = "\x1b[38;5;254m"
	defaultText = "\x1b[39m"
)

// fixContrast makes a pane's lines readable on a light terminal. A program that takes its terminal for a dark one may
// put a dark background behind text of the default colour. That text is given a light colour.
func fixContrast(lines []string) {
	for i, line := range lines {
		if strings.Contains(line, "48;") { // It may set a background.
			lines[i] = lightenTextOnDark(line)
		}
	}
}

func lightenTextOnDark(line string) string {
	parser := ansi.GetParser()
	defer ansi.PutParser(parser)
	var out strings.Builder
	var current uv.Style
	lightened := false
	for line != "" {
		piece, _, n, _ := ansi.DecodeSequence(line, ansi.NormalState, parser)
		out.WriteString(piece)
		line = line[n:]
		if !ansi.HasCsiPrefix(piece) {
			continue
		}
		uv.ReadStyle(parser.Params(), &current)
		darkOnDark := current.Fg == nil && current.Bg != nil && uv.BackgroundColorEvent{Color: current.Bg}.IsDark()
		if darkOnDark {
			out.WriteString(lightText)
		} else if lightened && current.Fg == nil {
			out.WriteString(defaultText)
		}
		lightened = darkOnDark
	}
	return out.String()
}
