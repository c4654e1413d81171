package tui

import (
	"strings"

	"github.com/wavedeck/wavedeck/internal/ledger"
)

// style is the parameters of an SGR sequence. A frame is joined from these by
// hand: Lip Gloss would measure every cell of nine live tiles again.
type style string

const (
	plain   style = ""
	bold    style = "1"
	reverse style = "7"
	reset         = "\x1b[m"
)

func (s style) of(text string) string {
	if s == plain || text == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + reset
}

// under is of for text that has styles of its own.
func (s style) under(text string) string {
	if s == plain {
		return text
	}
	return s.of(strings.ReplaceAll(text, reset, reset+"\x1b["+string(s)+"m"))
}

func (s style) and(o style) style { return style(strings.Trim(string(s+";"+o), ";")) }

// theme names every colour. None carries meaning alone.
type theme struct {
	accent, quiet, rule             style
	good, urgent, bad, busy, landed style
	selected, added, removed        style // backgrounds
	light                           bool
}

// terminalTheme uses the terminal's own palette, for one that does not say
// whether it is light or dark, or has few colours.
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

// look is how a state is drawn: a glyph, a colour and a timeline's texture.
type look struct {
	glyph string
	style style
	bar   string
}

func (t theme) look(s ledger.State) look {
	switch s {
	case ledger.Waiting:
		return look{"○", t.quiet, "·"}
	case ledger.Starting:
		return look{"◌", t.busy, "━"}
	case ledger.Working:
		return look{"●", t.busy, "━"}
	case ledger.Blocked, ledger.Stalled:
		return look{"▲", t.urgent, "▒"}
	case ledger.Silent, ledger.Partial:
		return look{"△", t.urgent, "░"}
	case ledger.Done:
		return look{"◇", t.accent, "─"}
	case ledger.Checking:
		return look{"◈", t.accent, "─"}
	case ledger.Verified, ledger.Accepted:
		return look{"✓", t.good, "═"}
	case ledger.Landed:
		return look{"◆", t.landed, " "}
	case ledger.Failed, ledger.Rejected, ledger.Gone:
		return look{"✗", t.bad, "×"}
	case ledger.Stopped:
		return look{"■", t.quiet, " "}
	}
	return look{"?", t.bad, "?"}
}

func (t theme) result(r ledger.Result) look {
	switch r {
	case ledger.Pass:
		return look{glyph: "✓", style: t.good}
	case ledger.Fail:
		return look{glyph: "✗", style: t.bad}
	}
	return look{glyph: "△", style: t.urgent}
}
