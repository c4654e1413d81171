package agents

import (
	"regexp"
	"strings"
	"testing"
)

// startedGemini makes the file that Gemini writes at start-up.
func startedGemini(t *testing.T) Search {
	write(t, scratchHome(t)+"/.gemini/tmp/shop/.project_root", "/src/shop")
	return Search{Worktree: "/src/shop"}
}

func TestGeminiIsTypedAMessageWithNoAtSign(t *testing.T) {
	if got := gemini().Typed(startedGemini(t), "Go on."); got != "Go on." {
		t.Errorf("typed %q", got)
	}
}

func TestGeminiGetsAMessageWithAnAtSignInFilesThatItDoesNotCut(t *testing.T) {
	message := strings.Repeat("@Override\n", geminiMaxLines) + "The end."
	var parts []string
	for _, match := range regexp.MustCompile(`@(.*)`).FindAllStringSubmatch(gemini().Typed(startedGemini(t), message),
		-1) {
		parts = append(parts, string(read(t, strings.ReplaceAll(match[1], `\`, ""))))
	}
	if len(parts) != 2 || strings.Join(parts, "\n") != message {
		t.Errorf("attached %d files: %.40q", len(parts), parts)
	}
}

func TestGeminiIsToldOfEscapesInALineTooLongToAttach(t *testing.T) {
	long := strings.Repeat("x", geminiMaxLineLength)
	got := gemini().Typed(startedGemini(t), "@"+long)
	if !strings.HasPrefix(got, "Note from wavedeck") || !strings.HasSuffix(got, "\n\\@"+long) {
		t.Errorf("typed %.200q", got)
	}
}
