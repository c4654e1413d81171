package briefs

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/wavedeck/wavedeck/internal/text"
)

// ParseTokens reads a number of tokens, such as 50000, 500k or 1.5M.
func ParseTokens(s string) (int64, error) {
	unit := strings.TrimLeft(s, "0123456789._")
	n, err := strconv.ParseFloat(strings.ReplaceAll(strings.TrimSuffix(s, unit), "_", ""), 64)
	switch strings.ToLower(strings.TrimSpace(unit)) {
	case "":
		if strings.Contains(s, ".") {
			n = 0 // 500.000 may mean half a million
		}
	case "k":
		n *= 1e3
	case "m":
		n *= 1e6
	default:
		n = 0
	}
	if err != nil || n < 1 || n > 1e12 {
		return 0, fmt.Errorf("%s is not a number of tokens such as 50000, 500k or 2M", text.QuoteShort(s))
	}
	return int64(math.Round(n)), nil
}

// checkTokensCounted looks for a max-tokens that nothing could enforce. A default or a flag also covers briefs that it
// was not written for, so this is a warning.
func (p *preflight) checkTokensCounted(e *entry) {
	if e.MaxTokens == 0 || p.Agent == nil {
		return
	}
	if agent := p.askAgent(e.Brief); agent.err == nil && !agent.CountsTokens {
		p.warn(e.at("max-tokens"), "max-tokens has no effect on %s, whose tokens wavedeck cannot count; set a deadline",
			cmp.Or(agent.Name, "a plain command"))
		e.MaxTokens = 0
	}
}
